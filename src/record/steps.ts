import { writeFileSync } from 'node:fs';
import type { Step } from '../core/step.ts';
import type { Trial } from '../core/trial.ts';
import { keepBody, readBody } from './bodies.ts';
import { bytesInside, stepsFile } from './layout.ts';

/** A body over this size is kept apart, so that the same large reply in a thousand trials is stored once. */
const largestInline = 16 * 1024;

/** Steps are written in pieces of about this many characters, since all of them may not fit in one string. */
const pieceLength = 2 ** 24;

const wireKeys = ['request', 'real', 'delivered'] as const;

type StoredPart = { body: string; bodyHash?: string } | null | 'real';

/** In the file, `delivered: "real"` stands for a reply that passed through unchanged. */
type StoredStep = Omit<Step, (typeof wireKeys)[number]> & Record<(typeof wireKeys)[number], StoredPart>;

/** Adds the files that it makes to `written`. */
export function writeSteps(dir: string, trial: Trial, steps: readonly Step[], written: string[]): void {
  if (steps.length === 0) return;
  const file = stepsFile(dir, trial);
  let flag = 'w';
  let piece = '';
  for (const [at, step] of steps.entries()) {
    piece += lineOf(dir, step, written);
    if (piece.length < pieceLength && at < steps.length - 1) continue;
    writeFileSync(file, piece, { flag });
    [flag, piece] = ['a', ''];
  }
  written.push(file);
}

export function readSteps(dir: string, trial: Trial): Step[] {
  if (!trial.resources.steps) return [];
  const bytes = bytesInside(dir, stepsFile(dir, trial));
  const steps: Step[] = [];
  for (let at = 0; at < bytes.length; ) {
    const end = bytes.indexOf('\n', at) + 1 || bytes.length;
    const line = bytes.toString('utf8', at, end).trim();
    if (line) steps.push(stepOf(dir, line));
    at = end;
  }
  if (steps.length < trial.resources.steps)
    throw new Error(`only ${steps.length} of ${trial.resources.steps} are there`);
  return steps;
}

function lineOf(dir: string, step: Step, written: string[]): string {
  const [request, real] = [step.request, step.real].map((part) => bodySetApart(dir, part, written));
  const delivered = step.delivered === step.real ? real : bodySetApart(dir, step.delivered, written);
  const unchanged =
    real !== null && (delivered === real || JSON.stringify(delivered) === JSON.stringify(real));
  const stored = { ...step, request, real, delivered: unchanged ? 'real' : delivered };
  return `${JSON.stringify(isUnwieldy(step) ? { ...stored, arguments: null, result: undefined } : stored)}\n`;
}

/** JSON spells a zero byte in six characters, so binary data of 90 MB would make a line that no string can hold. */
function isUnwieldy({ request, real, arguments: given, result }: Step): boolean {
  if ((request?.body.length ?? 0) + (real?.body.length ?? 0) < pieceLength) return false;
  try {
    return JSON.stringify([given, result]).length > 16 * pieceLength;
  } catch {
    return true;
  }
}

function stepOf(dir: string, line: string): Step {
  const step = JSON.parse(line) as StoredStep;
  for (const key of wireKeys) step[key] = bodyPutBack(dir, step[key]);
  return { ...step, delivered: step.delivered === 'real' ? step.real : step.delivered } as Step;
}

function bodySetApart(dir: string, part: { body: string } | null, written: string[]): StoredPart {
  if (part === null || part.body.length <= largestInline) return part;
  return { ...part, body: '', bodyHash: keepBody(dir, part.body, written) };
}

function bodyPutBack(dir: string, part: StoredPart): StoredPart {
  if (part === null || part === 'real' || !part.bodyHash) return part;
  const { bodyHash, ...rest } = part;
  return { ...rest, body: readBody(dir, bodyHash) };
}
