import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { isObject, type Json, type JsonObject, mapStrings } from '../../core/json.ts';
import type { RunRecord, Source } from '../../core/run.ts';
import type { Trial } from '../../core/trial.ts';
import { type MixChange, mixChange } from '../measure/compare/fault-mix.ts';

/** A run that is given as a baseline, and how it differs from the run that is compared with it. */
export interface EarlierRun {
  record: RunRecord;
  /** The ids that both runs have, but for different tasks. */
  changed: ReadonlySet<string>;
  /** True if it is that very run, or a copy of it. */
  isSameRun: boolean;
  /** Set if the two runs drew their faults from different mixes. */
  mix?: MixChange;
}

type StoredSpec = Pick<Extract<Source, { type: 'spec' }>, 'spec' | 'code'>;

/** Which of a task's checks are part of it. */
interface Checks {
  /** None: both runs were graded again by one set of checks, so that their own no longer matter. */
  rechecked?: boolean;
  /** Its `never` rules too. A baseline does without them, since a hit fails a run whatever the baseline did. */
  withNever?: boolean;
}

export function earlierRun(run: RunRecord, record: RunRecord, checks: Checks = {}): EarlierRun {
  const { source } = run.header;
  return {
    record,
    changed:
      source.type === 'spec' && record.header.source.type === 'spec'
        ? changedTasks(source, record, checks)
        : changedInputs(run, record),
    isSameRun: isSameRun(run, record),
    mix: mixChange(source, record.header.source),
  };
}

/**
 * All that imported results say of a task is its input, and some tools record the whole prompt as that. So inputs
 * stand for tasks only if the two runs have one in common.
 */
function changedInputs(run: RunRecord, earlier: RunRecord): Set<string> {
  const [now, before] = [[...fixedInputs(run)], fixedInputs(earlier)];
  const known = new Set(before.values());
  if (!now.some(([, input]) => known.has(input))) return new Set();
  return new Set(now.filter(([id, input]) => (before.get(id) ?? input) !== input).map(([id]) => id));
}

/** By task, the input that all of its clean trials had. A simulated user opens each trial in other words. */
function fixedInputs({ trials }: RunRecord): Map<string, string> {
  const inputs = new Map<string, string>();
  for (const { task, input, epsilon, condition } of trials)
    if (epsilon === 0 && condition === 'plain' && input)
      inputs.set(task, (inputs.get(task) ?? input) === input ? input : '');
  return new Map([...inputs].filter(([, input]) => input));
}

/** The tasks of a spec that an earlier run of a spec had in another form. */
export function changedTasks(
  now: StoredSpec,
  { header: { source } }: RunRecord,
  checks: Checks = {},
): Set<string> {
  if (source.type !== 'spec') return new Set();
  const before = contentsOf(source, checks);
  const changed = [...contentsOf(now, checks)].filter(([id, { vars, ...rest }]) => {
    const old = before.get(id);
    if (!old) return false;
    // A variable that only one has, such as a new column of notes, changes the task only where its text uses it.
    const differs = (name: string): boolean =>
      name in old.vars && !isDeepStrictEqual(vars[name], old.vars[name]);
    return Object.keys(vars).some(differs) || !isDeepStrictEqual({ ...rest, vars: old.vars }, old);
  });
  return new Set(changed.map(([id]) => id));
}

/** What a task asks, what it starts from, and what passes it. */
interface Content {
  vars: JsonObject;
  setting: Json;
  checks: string[];
}

function contentsOf({ spec, code }: StoredSpec, { rechecked, withNever }: Checks): Map<string, Content> {
  const list = (value: Json | undefined): JsonObject[] =>
    Array.isArray(value) ? value.filter((item) => isObject(item)) : [];
  const whole = isObject(spec) ? spec : ({} as JsonObject);
  // A file name in a fixture or check is compared together with the hash of the file.
  const withFiles = (value: Json): Json =>
    mapStrings(value, (text) => {
      const file = posix.normalize(text.replace(/#[\w$]+$/, ''));
      return Object.hasOwn(code, file) ? `${text} ${code[file]}` : text;
    });
  const question = ({ name: _name, harm: _harm, ...check }: JsonObject): string =>
    JSON.stringify(Object.entries(withFiles(check) ?? {}).sort(([a], [b]) => (a < b ? -1 : 1)));
  const questions = ({ expect, never }: JsonObject): string[] => [
    ...list(expect).map(question),
    ...list(withNever ? never : []).map((check) => `never ${question(check)}`),
  ];
  const common = questions(whole);
  return new Map(
    list(whole.tasks).map((task) => {
      const { id, vars, input, turns, user, shift, fixtures, workspace, sandbox } = task;
      const content = {
        vars: isObject(vars) ? vars : {},
        setting: [
          input,
          turns,
          user,
          shift,
          withFiles(fixtures ?? {}),
          workspace,
          ...(sandbox ? [withFiles(sandbox)] : []),
        ].map((part) => part ?? null),
        checks: rechecked ? [] : [...common, ...questions(task)].sort(),
      };
      return [String(id), content];
    }),
  );
}

/** Two runs can have the same outcomes, but only a copy also has the same start times and durations. */
function isSameRun({ header, trials }: RunRecord, { header: other, trials: theirs }: RunRecord): boolean {
  const fileOf = ({ source }: typeof header): string | null =>
    source.type === 'import' ? source.file : null;
  const hasSameId = header.id === other.id;
  if (hasSameId && fileOf(header) !== null && fileOf(header) === fileOf(other)) return true;
  const isTimed = theirs.some(
    ({ startedAt, resources }) =>
      startedAt !== null || resources.durationMs !== theirs[0]?.resources.durationMs,
  );
  if (!isTimed) return false;
  if (hasSameId && theirs[0]?.startedAt) return true;
  const stamp = ({ task, startedAt, resources, outcome }: Trial): string =>
    `${task} ${startedAt} ${resources.durationMs} ${outcome}`;
  const ours = new Set(trials.map(stamp));
  return theirs.every((trial) => ours.has(stamp(trial)));
}
