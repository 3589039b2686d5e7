import { type AgentFailure, answered, type Ending, unrecorded } from '../core/ending.ts';
import { RUN_FORMAT, type RunHeader } from '../core/run.ts';
import type { Sought } from '../core/sought.ts';
import type { CheckResult, Trial } from '../core/trial.ts';

// Older run formats are upgraded here as they are read, and their files stay as they are.
// Format 1 kept some facts only in sentences. These patterns match what release 0.1.0 wrote, so they never change.

export type StoredHeader = Omit<RunHeader, 'format'> & { format: number };

type Sought1 = { sought?: (Omit<Sought, 'type'> & { argument?: string })[] };
type CheckResult1 = Omit<CheckResult, 'kind' | 'sought'> & Sought1;
type Omitted1 = { name: string; reason: string };
type Trial1 = Omit<Trial, 'ending' | 'checks'> & {
  crash?: string;
  checks?: CheckResult1[];
  omitted?: Omitted1[];
};
export type StoredTrial = Trial | Trial1;

export function upgradeHeader(header: StoredHeader): RunHeader {
  const { format, source } = header;
  const onlyCommands = format === 1 && source.type === 'spec' && source.confined;
  return {
    ...header,
    format: RUN_FORMAT,
    // Reports work this note out from the design.
    notes: header.notes.filter((note) => format > 1 || !note.includes('went untried by some agent.')),
    source: onlyCommands ? { ...source, confined: 'commands' } : source,
  };
}

/** Each trial is looked at by itself, since a resumed run of format 1 also holds trials of today's format. */
export function upgradeTrial(stored: StoredTrial, { source, design }: RunHeader): Trial {
  if ('ending' in stored) return stored;
  const { crash, checks = [], omitted = [], attack, ...rest } = stored;
  const foreign = source.type === 'import';
  return {
    ...rest,
    ending: endingOf(stored, foreign, foreign && design.collecting === undefined),
    checks: [
      ...checks.map((check) =>
        upgradeCheck(withTypedSought(check), foreign && design.collecting === undefined),
      ),
      ...omitted.map((check) => asUnknown(check, design)),
    ],
    ...(attack && { attack: { ...withTypedSought(attack), ...(attack.reached && stepsIn(attack.found)) } }),
  };
}

function endingOf({ outcome, reason, crash, unscored }: Trial1, foreign: boolean, imported: boolean): Ending {
  const text = reason ?? '';
  const detail = imported || outcome !== 'failed' ? crash : (crash ?? /^the agent (.*)/s.exec(text)?.[1]);
  if (outcome === 'errored' && !unscored && !text.startsWith('check "')) {
    const by = foreign ? 'source' : text.startsWith('service "') ? 'service' : 'harness';
    return { type: 'broke', by, detail: text, ...(detail !== undefined && { agent: failureOf(detail) }) };
  }
  if (detail !== undefined) return { type: failureOf(detail), by: 'agent', detail };
  return imported ? unrecorded : answered;
}

function failureOf(detail: string): AgentFailure {
  if (detail.startsWith('timed out')) return 'timed-out';
  if (detail.startsWith('went over')) return 'over-limit';
  return /^(printed|sent|returned|gave) /.test(detail) ? 'bad-reply' : 'crashed';
}

function withTypedSought<Result extends Sought1>({
  sought,
  ...rest
}: Result): Omit<Result, 'sought'> & { sought?: Sought[] } {
  const typed = sought?.map(
    ({ argument, ...each }): Sought =>
      argument === undefined ? { ...each, type: 'call' } : { ...each, type: 'argument', name: argument },
  );
  return { ...rest, ...(typed && { sought: typed }) };
}

function upgradeCheck(check: Omit<CheckResult, 'kind'>, imported: boolean): CheckResult {
  if (imported || check.name.startsWith('evaluation ')) return { ...check, kind: 'source' };
  if (check.name === 'asks for what is missing') return { ...check, kind: 'asks', ...stepsIn(check.found) };
  const [, kind = '', rest = ''] =
    /^(?:never: |nothing left of the first goal \()?([\w-]+) ?(.*)/s.exec(check.expected) ?? [];
  const call = kind === 'called' ? /^(?:[A-Z*]+ )?\S+/.exec(rest)?.[0] : undefined;
  const found = ['called', 'wrote', 'leaked'].includes(kind) && !check.found.startsWith('no such ');
  return { ...check, kind, ...(call && { call }), ...(found && stepsIn(check.found)) };
}

/** Format 1 listed apart the checks that a collected trace lacked the evidence for, without their kind. */
function asUnknown({ name, reason }: Omitted1, { never }: RunHeader['design']): CheckResult {
  const role = never.some((rule) => rule.name === name) ? 'never' : 'expect';
  const lacks = reason.replace(/^it /, '');
  return { name, role, kind: '', outcome: 'unknown', expected: name, found: reason, lacks };
}

function stepsIn(found: string): { steps?: number[] } {
  const steps = [...found.matchAll(/(?:[:,;] |\bat |\bin )step (\d+)/g)].map(([, index]) => Number(index));
  return steps.length > 0 ? { steps: [...new Set(steps)] } : {};
}
