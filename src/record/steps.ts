import { closeSync, openSync, readSync, writeFileSync } from 'node:fs';
import { StringDecoder } from 'node:string_decoder';
import type { Step } from '../core/step.ts';
import type { Trial } from '../core/trial.ts';
import { keepBody, readBody } from './bodies.ts';
import { requireInside, stepsFile } from './layout.ts';
import { spooled } from './spool.ts';

/** A body over this size is kept apart, so that the same large reply in a thousand trials is stored once. */
const largestInline = 16 * 1024;

/** Steps are written and read in pieces of about this many characters, so that they are never all in memory. */
const pieceLength = 2 ** 16;

const longestLine = 2 ** 28;

const wireKeys = ['request', 'real', 'delivered'] as const;

type StoredPart = { body: string; bodyHash?: string } | null | 'real';

/** In the file, `delivered: "real"` stands for a reply that passed through unchanged. */
type StoredStep = Omit<Step, (typeof wireKeys)[number]> & Record<(typeof wireKeys)[number], StoredPart>;

/** Adds the files that it makes to `written`. */
export function writeSteps(dir: string, trial: Trial, steps: readonly Step[], written: string[]): void {
  if (steps.length === 0) return;
  const file = stepsFile(dir, trial);
  const descriptor = openSync(file, 'w');
  try {
    let piece = '';
    for (const [at, step] of steps.entries()) {
      piece += lineOf(dir, step, written);
      if (piece.length < pieceLength && at < steps.length - 1) continue;
      writeFileSync(descriptor, piece);
      piece = '';
    }
  } finally {
    closeSync(descriptor);
  }
  written.push(file);
}

export function readSteps(dir: string, trial: Trial): Step[] {
  if (!trial.resources.steps) return [];
  const steps = spooled(stepsIn(dir, stepsFile(dir, trial)));
  if (steps.length < trial.resources.steps)
    throw new Error(`only ${steps.length} of ${trial.resources.steps} are there`);
  return steps;
}

function* stepsIn(dir: string, file: string): Generator<Step> {
  requireInside(dir, file);
  const descriptor = openSync(file, 'r');
  try {
    const [block, decoder] = [Buffer.allocUnsafe(pieceLength), new StringDecoder()];
    let unfinished = '';
    for (let size = 1; size > 0; ) {
      size = readSync(descriptor, block);
      const [end = '', ...later] = (size > 0 ? decoder.write(block.subarray(0, size)) : '\n').split('\n');
      const lines = [unfinished + end, ...later];
      unfinished = lines.pop() ?? '';
      for (const line of lines) if (line.trim()) yield stepOf(dir, line);
    }
  } finally {
    closeSync(descriptor);
  }
}

function lineOf(dir: string, step: Step, written: string[]): string {
  const request = bodySetApart(dir, step.request, written);
  const real = bodySetApart(dir, step.real, written);
  const delivered = step.delivered === step.real ? real : bodySetApart(dir, step.delivered, written);
  const unchanged =
    real !== null && (delivered === real || JSON.stringify(delivered) === JSON.stringify(real));
  const stored = { ...step, request, real, delivered: unchanged ? 'real' : delivered };
  return `${wieldyText(stored) ?? JSON.stringify({ ...stored, arguments: null, result: undefined })}\n`;
}

/** JSON spells a zero byte in six characters, so binary data of 90 MB would make a line that no string can hold. */
function wieldyText(step: object): string | undefined {
  try {
    const text = JSON.stringify(step);
    return text.length <= longestLine ? text : undefined;
  } catch {
    return undefined;
  }
}

function stepOf(dir: string, line: string): Step {
  const step = JSON.parse(line) as StoredStep;
  for (const key of wireKeys) step[key] = bodyPutBack(dir, step[key]);
  return { ...step, delivered: step.delivered === 'real' ? step.real : step.delivered } as Step;
}

function bodySetApart(dir: string, part: { body: string } | null, written: string[]): StoredPart {
  if (part === null) return null;
  // A body that is on the disk is read once, here.
  const copy = { ...part };
  return copy.body.length <= largestInline
    ? copy
    : { ...copy, body: '', bodyHash: keepBody(dir, copy.body, written) };
}

function bodyPutBack(dir: string, part: StoredPart): StoredPart {
  if (part === null || part === 'real' || !part.bodyHash) return part;
  const { bodyHash, ...rest } = part;
  return { ...rest, body: readBody(dir, bodyHash) };
}
