import { roomIn, tellsOfNoRoom } from '../../core/paths.ts';
import type { Trial } from '../../core/trial.ts';

/** A write can fail with a few blocks still free. */
const fullBytes = 64 * 1024;
/** A program that met a full disk may have deleted what it had written, and its log is then the only sign. */
const nearlyFullBytes = 256 * 2 ** 20;

/**
 * Throws if a trial may have gone wrong only because the scratch folder's disk is full, so that it is not recorded
 * and a resume runs it again. Ask before its files are removed. A `never` hit stands, since the harm was done.
 */
export function requireDiskSpace(
  scratch: string,
  { outcome, severity, reason, stderr, answer }: Trial,
): void {
  if (outcome === 'passed' || severity === 'catastrophic') return;
  const room = roomIn(scratch);
  if (room < fullBytes || (room < nearlyFullBytes && [reason, stderr, answer].some(tellsOfNoRoom)))
    throw Object.assign(new Error(`no space left on device, in ${scratch}`), { code: 'ENOSPC' });
}
