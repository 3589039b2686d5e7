import { type Json, mapStrings } from '../core/json.ts';
import type { Run } from '../core/run.ts';
import { pathWord } from './commands.ts';

// What is made of an unplaced run holds for every copy of its folder, whichever of its texts name that folder.

/** Its space has a command quote it, which tells a word of a command from the path itself. */
const somewhere = 'run 5b0d6c1e-93f7-4a52-b8c4-27e1d0a96f3b';
const mentions = new RegExp(`${pathWord(somewhere)}|${somewhere}`, 'g');

/** The run with a stand-in for its location. */
export function unplaced(run: Run): Run {
  return { ...run, location: somewhere };
}

/** Data that was made of an unplaced run, as it would have been made of the run at this location. */
export function placed<Made extends object>(made: Made, location: string): Made {
  const put = (mention: string): string => (mention === somewhere ? location : pathWord(location));
  return mapStrings(made as Json, (text) => text.replace(mentions, put)) as Made;
}
