// A pipe's exit code is that of its last program, and /bin/sh may have no `pipefail`. So each program before the last
// says on standard error that it failed. The exit code stays as it was, since `pytest | grep -q FAILED` relies on it.

import { pipesIn, scriptOf } from '../../env/sandbox/command-line.ts';
import type { Launch } from '../../env/sandbox/supervisor.ts';

/** A program before the last of its pipe that did not exit 0. */
export interface PipeFailure {
  command: string;
  code: number;
}

interface Watched {
  launch: Launch;
  /** Takes the reports out of standard error. */
  read(stderr: string): { stderr: string; failure: PipeFailure | undefined };
}

const report = /seatrial-pipe (\d+) (\d+)\n?/g;
const brokenPipe = 141;
/** What `head` leaves is read too, since Python and Node crash on a closed pipe. The bound ends an endless program. */
const drain = 'exec >/dev/null; head -c 67108864';

export function watchPipes(launch: Launch): Watched {
  const commands: string[] = [];
  const watched = (part: string, at: number, parts: readonly string[]): string => {
    const rest = at > 0 ? `${drain}; ` : '';
    return at === parts.length - 1
      ? `{ seatrial_code=0; ( ${part} ) || seatrial_code=$?; ${rest}exit $seatrial_code; }`
      : `{ ( ${part} ) || echo "seatrial-pipe ${commands.push(part.trim()) - 1} $?" >&2; ${rest}}`;
  };
  const script = pipesIn(scriptOf(launch) ?? '')
    .map(
      ({ parts, isPlain, end }) => (isPlain && parts.length > 1 ? parts.map(watched) : parts).join('|') + end,
    )
    .join('');
  return {
    launch: commands.length > 0 ? { ...launch, args: launch.args.with(1, script) } : launch,
    read(text) {
      const stderr = text.replace(report, '').trim();
      const failure = [...text.matchAll(report)]
        .map(([, at, code]) => ({ command: commands[Number(at)] ?? '', code: Number(code) }))
        .find((each) => !isAnswer(each, stderr));
      return { stderr, failure };
    },
  };
}

const searches = /^\s*([ef]?grep|rg|pgrep|diff|cmp|git (grep|diff))\s/;
const looks = /^\s*([ef]?grep|rg|cat|find|ls|which|xargs (-\S+ )*grep)(\s|$)/;

/** Whether an exit code only says that there was nothing to find. */
function isAnswer({ command, code }: PipeFailure, stderr: string): boolean {
  if (code === brokenPipe || (code === 1 && searches.test(command))) return true;
  return /^ls\b/.test(command) || (looks.test(command) && stderr === '' && !command.includes('2>&1'));
}

const passesOn = /^\s*(head|tail|tee|cat|sort|uniq|cut|tr|wc|sed)(\s|$)/;
const lists = /^\s*(find|git (-C \S+ )?(status|diff|log|ls-files))(\s|$)/;
const hasOwnVerdict =
  /\s(--exit-code|--quiet|--check|--error-unmatch|-delete|-exec(?!.*(grep -\w*[lnH]|-print)))/;

/**
 * What gives a command's verdict when it has no matcher. `output`: it only lists things, as `find` does, and exits 0 with
 * none. `pipe`: its last program only passes text on, so those before it decide.
 */
export function verdictFrom(launch: Launch): 'output' | 'pipe' | 'exit' {
  const script = scriptOf(launch) ?? [launch.program, ...launch.args].join(' ');
  const [first = '', ...rest] = pipesIn(script).at(-1)?.parts ?? [];
  if (rest.length > 0 && !passesOn.test(rest.at(-1) ?? '')) return 'exit';
  const isListing = lists.test(first) || (rest.length > 0 && (searches.test(first) || looks.test(first)));
  if (isListing && !hasOwnVerdict.test(first)) return 'output';
  return rest.length > 0 ? 'pipe' : 'exit';
}
