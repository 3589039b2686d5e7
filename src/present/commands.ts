import type { Run } from '../core/run.ts';
import { shellWord } from '../core/text.ts';
// Commands that a report tells its reader to run.

export function showCommand(location: string, trial: string, flags: readonly string[] = []): string {
  return `seatrial show ${pathWord(location)} ${[trial, ...flags].map(shellWord).join(' ')}`;
}

export function reportCommand(location: string): string {
  return `seatrial report ${pathWord(location)}`;
}

export function explainCommand(location: string, trial: string, flags: readonly string[] = []): string {
  return `seatrial explain ${pathWord(location)} ${[trial, ...flags].map(shellWord).join(' ')}`;
}

export function trialCommand(action: 'replay' | 'promote', location: string, trial: string): string {
  return `seatrial ${action} ${pathWord(location)} ${shellWord(trial)}`;
}

export function recheckCommand(location: string, spec: string): string {
  return `seatrial report ${pathWord(location)} --recheck ${pathWord(spec)}`;
}

export function viewCommand(location: string): string {
  return `seatrial view ${pathWord(location)}`;
}

/** Nothing can finish a run that was read from a file. */
export function finishCommand({ location, header: { source, design } }: Run): string | null {
  if (source.type === 'spec') return `seatrial run --resume ${pathWord(location)}`;
  return design.collecting === undefined ? null : `seatrial collect --out ${pathWord(location)}`;
}

/** A path that begins with a dash would be read as an option. */
export function pathWord(path: string): string {
  return shellWord(path.startsWith('-') ? `./${path}` : path);
}
