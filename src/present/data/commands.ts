import { type Json, mapStrings } from '../../core/json.ts';
import { probeFolder, type Run } from '../../core/run.ts';
import { shellWord } from '../../core/text.ts';

// Commands that a report tells its reader to run.

export function showCommand(location: string, trial: string, flags: readonly string[] = []): string {
  return `seatrial show ${pathWord(location)} ${[trial, ...flags].map(shellWord).join(' ')}`;
}

export function reportCommand(location: string, flags: readonly string[] = []): string {
  return ['seatrial report', pathWord(location), ...flags.map(shellWord)].join(' ');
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

export function resumeCommand(action: 'run' | 'probe', location: string): string {
  return `seatrial ${action} --resume ${pathWord(location)}`;
}

/** Nothing can finish a run that was read from a file. */
export function finishCommand({ location, header: { source, design, purpose } }: Run): string | null {
  if (source.type === 'spec') return resumeCommand(purpose === 'probe' ? 'probe' : 'run', location);
  return design.collecting === undefined ? null : `seatrial collect --out ${pathWord(location)}`;
}

/** A path that begins with a dash would be read as an option. */
function pathWord(path: string): string {
  return shellWord(path.startsWith('-') ? `./${path}` : path);
}

// A report names its run's folder in many texts. One that is cached is made with a placeholder for that folder, so that
// it stays right when the folder is copied or moved.

/** It holds a space, so a command quotes it. That tells its use in a command from its use as a bare path. */
const placeholder = 'run 5b0d6c1e-93f7-4a52-b8c4-27e1d0a96f3b';
const path = `${placeholder}((?:/${probeFolder})?)`;
const mentions = new RegExp(`'${path}'|${path}`, 'g');

/** The run with a placeholder for its location. */
export function withoutLocation(run: Run): Run {
  const { probe } = run;
  const own = probe?.run && { ...probe, run: { ...probe.run, location: `${placeholder}/${probeFolder}` } };
  return { ...run, location: placeholder, ...(own && { probe: own }) };
}

/** Data that was made from `withoutLocation(run)`, with the placeholder replaced by this location. */
export function withLocation<Made extends object>(made: Made, location: string): Made {
  const put = (_mention: string, inCommand?: string, bare?: string): string => {
    const rest = inCommand ?? bare;
    const whole = rest ? location.replace(/\/$/, '') + rest : location;
    return inCommand === undefined ? whole : pathWord(whole);
  };
  return mapStrings(made as Json, (text) => text.replace(mentions, put)) as Made;
}
