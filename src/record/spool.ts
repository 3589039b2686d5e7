import { deserialize, serialize } from 'node:v8';
import type { Body } from '../core/call.ts';
import type { Redact } from '../core/secrets.ts';
import { passedIntact, type Step } from '../core/step.ts';
import { TempFile } from './temp-file.ts';

/** The traffic that a trial keeps in memory. Most trials have less, and never touch the disk. */
const heldBytes = 4 * 2 ** 20;

/** A smaller value takes less memory than the means of reading it back. */
const smallestBytes = 256;

/** The parts of a step that grow with what was sent and answered. */
const largeParts = ['arguments', 'operations', 'prompt', 'result', 'changes'] as const;

/**
 * Moves the large parts of one trial's steps out of memory. Each stays a property of its object, and is read from the
 * disk whenever it is asked for, so code that reads steps need not know. It must only not keep all that it reads.
 */
export class Spool {
  #traffic = 0;
  #file: TempFile | undefined;
  /** Where each object is that has been written, since a call and its step hold the same ones. */
  readonly #readers = new WeakMap<object, () => unknown>();

  /** Takes a step that has ended. True if its large parts were moved, as they are once the trial has had too much. */
  add(step: Step): boolean {
    this.#traffic += sizeOf(step);
    if (this.#traffic <= heldBytes) return false;
    const { request, real, delivered } = step;
    this.move(step, largeParts);
    if (request) this.move(request, ['body']);
    for (const reply of new Set([real, delivered])) if (reply) this.move(reply, ['body', 'chunks']);
    return true;
  }

  /** Each read then gives a new copy. A value that is assigned later stays in memory. */
  move<Holder extends object>(holder: Holder, keys: readonly (keyof Holder)[]): void {
    for (const key of keys) {
      // One that has been moved already has no `value`.
      const read = this.#store(Object.getOwnPropertyDescriptor(holder, key)?.value);
      if (read) Object.defineProperty(holder, key, { get: read, set: setterOf(key) });
    }
  }

  /** For the body of a reply that has ended. Its bytes are written as they are, which takes no copy of them. */
  moveBody(body: Body): void {
    if (
      body.state === 'open' ||
      body.size < smallestBytes ||
      !Object.getOwnPropertyDescriptor(body, 'chunks')?.value
    )
      return;
    const bytes = this.#write(body.bytes(), asItIs);
    const pieces = this.#write(
      serialize(body.chunks.map(({ at, bytes }) => [at, bytes.length])),
      deserialize,
    );
    Object.defineProperty(body, 'chunks', { get: () => chunksOf(bytes(), pieces()) });
  }

  #store(value: unknown): (() => unknown) | undefined {
    if (typeof value === 'string') {
      if (value.length < smallestBytes) return undefined;
      // UTF-8 would change half of a surrogate pair, which JSON can spell.
      if (!/\p{Surrogate}/u.test(value)) return this.#write(value, String);
      return this.#write(serialize(value), deserialize);
    }
    if (typeof value !== 'object' || value === null) return undefined;
    const known = this.#readers.get(value);
    if (known) return known;
    const isBytes = value instanceof Uint8Array;
    const bytes = isBytes ? value : serialize(value);
    if (bytes.length < smallestBytes) return undefined;
    const read = this.#write(bytes, isBytes ? asItIs : deserialize);
    this.#readers.set(value, read);
    return read;
  }

  #write<Value>(content: string | Uint8Array, decode: (bytes: Buffer) => Value): () => Value {
    this.#file ??= new TempFile();
    return readerOf(this.#file, ...this.#file.append(content), decode);
  }
}

function readerOf<Value>(file: TempFile, start: number, length: number, decode: (bytes: Buffer) => Value) {
  return (): Value => decode(file.read(start, length));
}

function chunksOf(whole: Buffer, pieces: readonly [at: number, length: number][]): Body['chunks'] {
  let end = 0;
  return pieces.map(([at, length]) => {
    end += length;
    return { bytes: whole.subarray(end - length, end), at };
  });
}

const asItIs = (bytes: Buffer): Buffer => bytes;

function setterOf(key: PropertyKey): (value: unknown) => void {
  return function (this: object, value) {
    Object.defineProperty(this, key, { value, writable: true });
  };
}

/** A prompt counts apart from its request, which may only name the conversation so far. */
function sizeOf({ request, real, result, prompt }: Step): number {
  const said = prompt?.messages.reduce((sum, { content }) => sum + content.length, 0) ?? 0;
  return (request?.body.length ?? 0) + (real?.body.length ?? 0) + (result?.length ?? 0) + said;
}

/** Gives steps that are made one at a time as a list, without having all of their traffic in memory. */
export function spooled(steps: Iterable<Step>): Step[] {
  const spool = new Spool();
  return Array.from(steps, (step) => {
    spool.add(step);
    return step;
  });
}

export function redactedSteps(steps: readonly Step[], redact: Redact): Step[] {
  // With no secrets, a redactor gives back what it was given.
  const probe = {};
  if (redact(probe) === probe) return [...steps];
  const spool = new Spool();
  return steps.map((step) => {
    const isIntact = passedIntact(step);
    const hidden = redact(isIntact ? { ...step, delivered: null } : step);
    if (isIntact) hidden.delivered = hidden.real;
    spool.add(hidden);
    return hidden;
  });
}

/** As `structuredClone`, but what is on the disk stays there. */
export function copyOfSteps(steps: readonly Step[]): Step[] {
  return steps.map((step) => {
    const copy = copyOf(step, ['request', 'real', 'delivered']);
    copy.request = step.request && copyOf(step.request);
    copy.real = step.real && copyOf(step.real);
    copy.delivered = step.delivered === step.real ? copy.real : step.delivered && copyOf(step.delivered);
    return copy;
  });
}

function copyOf<Holder extends object>(holder: Holder, shared: readonly string[] = []): Holder {
  const properties = Object.getOwnPropertyDescriptors(holder);
  for (const [key, property] of Object.entries<PropertyDescriptor>(properties))
    if (typeof property.value === 'object' && !shared.includes(key))
      property.value = structuredClone(property.value);
  return Object.defineProperties({}, properties) as Holder;
}
