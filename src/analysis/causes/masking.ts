import { createHash } from 'node:crypto';
import { isObject, type Json, parseJson } from '../../core/json.ts';
import type { Step } from '../../core/step.ts';
import { detached } from '../../core/text.ts';
import { byText } from '../measure/grouping.ts';

// Two trials never agree on ids made at random, on the time, or on idempotency keys. These are masked to compare them.

const WORD = /[\w-]+/g;
const ONCE_ONLY = /idempot|dedup|nonce|^(request|trace|correlation)[_-]?id$|^client[_-]?token$/i;
const STAMPED = /^(created|updated|modified|inserted)([_-]?(at|on|time))?$|timestamp|^(ts|now)$/i;
const ID_FIELD = /(^|[_-])(id|uuid|key|token|ref|reference|cursor|etag)$|[a-z](Id|ID|Key|Token|Ref)$/;
const KEY_FIELD =
  /(key|token|nonce|ref|reference|uuid)$|^(op|operation|txn|transaction|attempt|request|client[a-z_-]*)[_-]?id$/i;
/** Matches timestamps. A time on a whole minute is left alone, since someone probably chose it, as for a booking. */
const INSTANT = /\d{4}-\d\d-\d\d[T ]\d\d:\d\d:(?!00(?!\.\d*[1-9]))\d\d(\.\d+)?(Z|[+-]\d\d:?\d\d)?/g;
const UUID = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/i;
/** Matches random ids (letters and digits that alternate several times) and milliseconds since 1970. */
const RANDOM_ID = /(?=[a-z\d]{10})[a-z]*(\d+[a-z]+){2}|(?<!\d)[12]\d{12}(?!\d)/i;

/** A longer request is known by its hash. */
const longestKept = 200;

/** The search takes time with the square of a word's length, and an id shows itself early. */
function looksRandom(word: string): boolean {
  const start = word.slice(0, 200);
  return UUID.test(start) || RANDOM_ID.test(start);
}

/** Gives a value as text that is the same wherever only chance, or the order of an object's keys, differs. */
export type Mask = (value: Json) => string;

/**
 * For the values of one trial. An id that `other` also knows, such as a fixture's, is no accident and is kept, so
 * picking the wrong one still shows. One that a service handed out is named by where it came from.
 */
export function maskFor(steps: readonly Step[], other: readonly Step[]): Mask {
  // Most trials have no id to ask about, so the words of `other` are gathered only when one does.
  let shared: Set<string> | undefined;
  const isShared = (text: string): boolean => {
    shared ??= wordsKnownTo(other, () => true);
    return shared.has(text);
  };
  const issued = issuedIds(steps, isShared);
  return maskBy((text) => issued.get(text) ?? (looksRandom(text) && !isShared(text) ? '<id>' : text));
}

/** Those that are `wanted` of the words in a trial's first prompt, calls and results. */
function wordsKnownTo(steps: readonly Step[], wanted: (word: string) => boolean): Set<string> {
  const known = new Set<string>();
  const note = (word: string): unknown => wanted(word) && !known.has(word) && known.add(detached(word));
  for (const step of steps) eachWord([step.name, step.arguments, replyOf(step)], note);
  eachWord(askedOf(steps[0]?.prompt), note);
  return known;
}

function maskBy(word: (text: string) => string): Mask {
  function masked(value: Json): Json {
    if (typeof value === 'string') return value.replace(INSTANT, '<time>').replace(WORD, word);
    if (typeof value === 'number') return word(String(value)) === String(value) ? value : word(String(value));
    if (Array.isArray(value)) return value.map(masked);
    if (!isObject(value)) return value;
    const fields = Object.entries(value).filter(([key]) => !ONCE_ONLY.test(key) && !STAMPED.test(key));
    return Object.fromEntries(
      fields.sort(([a], [b]) => byText(a, b)).map(([key, item]) => [key, masked(item)]),
    );
  }
  return (value) => JSON.stringify(masked(value));
}

/**
 * Returns a function that gives a digest of a step's request, without the idempotency keys that a retry may generate
 * again. A heavy trial's traffic is on disk, so this keeps only the words that it will ask about.
 */
export function askedBy(steps: readonly Step[], input?: string): (step: Step) => string {
  let shared: Set<string> | undefined;
  const isShared = (text: string): boolean => {
    if (!shared) {
      const prompted = new Set<string>();
      const note = (word: string): unknown =>
        !prompted.has(word) && looksRandom(word) && prompted.add(detached(word));
      for (const { prompt } of steps) eachWord(askedOf(prompt), note);
      shared = wordsKnownTo(steps, (word) => prompted.has(word));
    }
    return shared.has(text);
  };
  const maskPrompt = maskBy((text) => (looksRandom(text) && !isShared(text) ? '<id>' : text));
  // Every word of a call is one that the trial knows.
  const maskCall = maskBy((text) => text);
  const keysOf = ownKeysIn(steps, input);
  const unkeyed = (step: Step): Json => {
    // Each try of a JSON-RPC call has an id of its own.
    if (step.operations?.[0]?.type === 'rpc')
      return step.operations.map(({ arguments: { id: _, ...rest } }) => rest);
    if (!isObject(step.arguments)) return step.arguments;
    const keys = keysOf(step);
    return Object.fromEntries(Object.entries(step.arguments).filter(([field]) => !keys.has(field)));
  };
  const digestOf = (step: Step): string => {
    const { prompt } = step;
    const text = prompt ? maskPrompt(askedOf(prompt)) : maskCall(unkeyed(step));
    return text.length > longestKept ? createHash('sha256').update(text).digest('base64') : text;
  };
  const known = new Map<Step, string>();
  return (step) => {
    const asked = known.get(step) ?? digestOf(step);
    known.set(step, asked);
    return asked;
  };
}

/** Gives a call's name with `*` for each id that another trial would have another of. */
export function namePatterns(steps: readonly Step[]): (name: string) => string {
  const mask = maskFor(steps, []);
  return (name) => name.replace(WORD, (word) => (mask(word) === `"${word}"` ? word : '*'));
}

/** Gives the key by which a service can tell that a call is a repeat. */
export function idempotencyKeysIn(steps: readonly Step[], input?: string): (step: Step) => Json | undefined {
  const keysOf = ownKeysIn(steps, input);
  return (step) => {
    const fields = [...(step.request?.headers ?? []), ...fieldsOf(step)];
    return fields.find(([name]) => /idempot|dedup/i.test(name))?.[1] ?? [...keysOf(step).values()][0];
  };
}

/** Gives the arguments that are named like a key and hold a random value which nobody gave the agent. */
function ownKeysIn(steps: readonly Step[], input = ''): (step: Step) => Map<string, Json> {
  let toldAt: Map<string, number> | undefined;
  const isOwn = (value: Json, { index }: Step): boolean => {
    const random = randomWordsIn(value);
    if (random.length === 0) return false;
    toldAt ??= firstTold(steps, input);
    return random.some((word) => (toldAt?.get(word) ?? index) >= index);
  };
  return (step) =>
    new Map(fieldsOf(step).filter(([field, value]) => KEY_FIELD.test(field) && isOwn(value, step)));
}

function randomWordsIn(value: Json): string[] {
  return typeof value === 'object' ? [] : wordsIn(value).filter(looksRandom);
}

/**
 * By word that may be a key, the step after which the agent had it from outside. A reply that echoes the agent's own
 * does not count.
 */
function firstTold(steps: readonly Step[], input: string): Map<string, number> {
  const toldAt = new Map(wordsIn(input).map((word) => [word, 0]));
  const unheard = new Set(
    steps.flatMap((step) =>
      fieldsOf(step).flatMap(([field, value]) => (KEY_FIELD.test(field) ? randomWordsIn(value) : [])),
    ),
  );
  for (const word of toldAt.keys()) unheard.delete(word);
  for (const step of steps) {
    const { kind, index, prompt, arguments: given } = step;
    if (kind === 'tool') eachWord(given, (word) => unheard.delete(word));
    const heard = [kind === 'user' ? given : replyOf(step), askedOf(prompt)];
    eachWord(heard, (word) => unheard.delete(word) && toldAt.set(detached(word), index));
  }
  return toldAt;
}

function fieldsOf({ arguments: given }: Step): [string, Json][] {
  return Object.entries(isObject(given) ? given : {});
}

/** What a tool answered, parsed if it is JSON. */
export function replyOf({ kind, result, real }: Step): Json {
  const text = kind === 'tool' ? (result ?? real?.body) : undefined;
  return text === undefined ? null : (parseJson(text) ?? text);
}

function askedOf(prompt: Step['prompt']): Json {
  return prompt?.messages.map(({ content }) => content) ?? null;
}

function issuedIds(steps: readonly Step[], isShared: (word: string) => boolean): Map<string, string> {
  const issued = new Map<string, string>();
  const said = new Set<string>();
  for (const step of steps) {
    for (const word of [step.name, step.arguments].flatMap(wordsIn)) said.add(word);
    for (const [field, id] of idsIn(replyOf(step))) {
      // A short number is more often a count or an amount that happens to equal an id.
      const isNew = id.length > 3 && !isShared(id) && !said.has(id) && !issued.has(id);
      if (isNew)
        issued.set(id, `<${field} from ${step.name.replace(WORD, (word) => (isShared(word) ? word : '*'))}>`);
    }
  }
  return issued;
}

function idsIn(value: Json): [field: string, id: string][] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([field, item]): [string, string][] =>
    typeof item !== 'object' && ID_FIELD.test(field) ? [[field, String(item)]] : idsIn(item),
  );
}

export function wordsIn(value: Json): string[] {
  const words: string[] = [];
  eachWord(value, (word) => words.push(word));
  return words;
}

function eachWord(value: Json, take: (word: string) => unknown): void {
  if (value === null) return;
  if (typeof value === 'object') for (const item of Object.values(value)) eachWord(item, take);
  else for (const word of String(value).match(WORD) ?? []) take(word);
}
