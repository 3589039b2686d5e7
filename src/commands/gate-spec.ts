import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { unknownNames } from '../analysis/gate/check-rules.ts';
import { traceRules } from '../analysis/gate/rules.ts';
import { cellName } from '../analysis/measure/cells.ts';
import { violations } from '../analysis/measure/failures.ts';
import { InputError } from '../core/errors.ts';
import type { Json, JsonObject } from '../core/json.ts';
import type { Design, Run, RunHeader, RunRecord } from '../core/run.ts';
import { some } from '../core/text.ts';
import { designOf } from '../engine/plan/design.ts';
import { changesSince } from '../engine/run/manifest.ts';
import { changedFiles } from '../engine/run/project-files.ts';
import { loadSpec } from '../spec/load.ts';
import { Mistakes } from '../spec/mistakes.ts';
import { asksTheSame, digestOfQuestion, type Rules, rulesIn } from '../spec/rules.ts';
import type { SpecInput } from '../spec/schema.ts';
import type { LoadedSpec, NamedCheck, Spec, Task } from '../spec/spec.ts';

/** A spec's rules, for a run that may have come from another spec. `never` says which of them the run checked. */
export async function rulesFor(
  run: Run,
  spec: string | Partial<SpecInput>,
  dir: string | undefined,
): Promise<{
  design: Design;
  never: Map<string, boolean>;
  unrun: string[];
  unlike: string[];
  whole: boolean;
}> {
  const { header } = run;
  const { design } = header;
  const written = await rulesIn(spec, dir);
  const forTraces =
    written.agents && design.collecting !== undefined && traceRules({ ...written, agents: written.agents });
  const rules = forTraces ? { ...written, gate: forTraces.gate as Rules['gate'] } : written;
  const recorded = recordedSpec(header);

  const mistakes = unknownRuleNames(header, rules);
  if (
    rules.gate.length + [rules, ...rules.tasks].flatMap(({ never }) => never).length === 0 &&
    !rules.tasks.some(({ pin }) => pin)
  )
    mistakes.add(
      rules.placeOf([]),
      'the spec has no "gate" or "never" rule to evaluate. Add one, or leave out --spec.',
    );
  mistakes.throwIfAny();

  const ran = new Set([...design.tasks, ...(design.pinned ?? [])].map(({ id }) => id));
  const before = new Map(recorded?.tasks.map((task) => [task.id, task.never]));
  const never = new Map<string, boolean>();
  // The same name is not enough, because the check may have changed.
  const note = (check: NamedCheck, checked: readonly NamedCheck[]): void =>
    void never.set(
      check.name,
      never.get(check.name) !== false &&
        (checked.some((other) => other.name === check.name && asksTheSame(check, other)) ||
          design.never.some(({ name, digest }) => name === check.name && digest === digestOfQuestion(check))),
    );
  for (const check of rules.never) note(check, recorded?.never ?? []);
  for (const task of rules.tasks.filter(({ id }) => ran.has(id))) {
    for (const check of task.never) note(check, [...(recorded?.never ?? []), ...(before.get(task.id) ?? [])]);
  }
  for (const task of rules.tasks.filter(({ id }) => !ran.has(id) && !before.has(id))) {
    for (const check of task.never) note(check, []);
  }
  // A spec cannot waive a hit by leaving its rule out, and a file of rules alone adds to the run's own.
  for (const [name, hits] of violations(run.trials, design.never))
    if (!never.has(name) && (hits > 0 || !rules.whole)) never.set(name, true);
  const accept = [...(rules.whole ? [] : (design.accept ?? [])), ...(rules.accept ?? [])];
  return {
    design: { ...design, gate: rules.gate as Json[], accept },
    never,
    whole: rules.whole,
    unrun: unrunPins(header, rules),
    unlike: await unlike(run, rules, spec, dir),
  };
}

/** What has changed in a run's own spec and code since it ran, as clauses. */
export async function editsSince(run: Run): Promise<string[]> {
  const { source } = run.header;
  if (source.type !== 'spec' || !source.file) return [];
  try {
    const loaded = await loadSpec(join(run.location, source.file), undefined, { keyless: true });
    const files = await changedFiles(run, loaded, { editsOnly: true });
    const changed = [...new Set([...changesSince(source, loaded), ...files])];
    return changed.length > 0 ? [`${some(changed)} changed since the run`] : [];
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return [`its spec does not load (${error.message.split('\n')[0]})`];
  }
}

/** How the run's trials differ from those that the spec would have given. */
async function unlike(
  run: Run,
  rules: Rules,
  spec: string | Partial<SpecInput>,
  dir?: string,
): Promise<string[]> {
  if (rules.whole && run.header.source.type === 'spec')
    return unlikeSpec(run, await loadSpec(spec as string | SpecInput, dir, { keyless: true }));
  const unused = ungradedBy(run, rules).map((name) => `"${name}"`);
  return unused.length > 0 ? [`the run was not graded by ${some(unused)}`] : [];
}

/** The names of the shared `expect` checks that had no part in the run's outcomes. For an import, only names can be compared. */
function ungradedBy({ header, trials }: RunRecord, { expect }: Rules): string[] {
  const recorded = recordedSpec(header);
  const digests = recorded?.expect.map(digestOfQuestion) ?? header.design.expect;
  if (digests)
    return expect.filter((check) => !digests.includes(digestOfQuestion(check))).map(({ name }) => name);
  const used = new Set([...new Set(trials.map(({ checks }) => checks))].flat().map(({ name }) => name));
  return expect.map(({ name }) => name).filter((name) => !used.has(name));
}

/** Finds rules that name an agent, task, tag or condition that the run's spec never had. `only` limits that to agents. */
export function unknownRuleNames(header: RunHeader, rules: Rules, only?: 'agent'): Mistakes {
  const recorded = recordedSpec(header);
  const planned = recorded && {
    agent: Object.keys(recorded.agents),
    task: recorded.tasks.map(({ id }) => id),
    tag: recorded.tasks.flatMap(({ tags }) => tags),
    condition: ['plain', ...recorded.conditions.map(({ type }) => type)],
  };
  const mistakes = new Mistakes();
  for (const { path, message } of unknownNames(rules.gate, header.design, planned))
    if (!only || path.at(-1) === only) mistakes.add(rules.placeOf(path), message);
  return mistakes;
}

/** The pinned tasks that the run did not have in their present form. A recheck applies changed checks itself. */
export function unrunPins(header: RunHeader, rules: Rules, { rechecked = false } = {}): string[] {
  const recorded = recordedSpec(header);
  const then = new Map(recorded?.tasks.map((task) => [task.id, task]));
  const planned = new Map(header.design.pinned?.map(({ id, trials }) => [id, trials]));
  const formOf = ({ pin, under, input, turns }: Task): unknown => ({ pin, under, input, turns });
  const wasRun = (task: Task): boolean => {
    const earlier = then.get(task.id);
    if (!earlier || !isDeepStrictEqual(formOf(task), formOf(earlier))) return false;
    if (task.trials !== earlier.trials && (task.trials ?? 0) > (planned.get(task.id) ?? 0)) return false;
    const checked = [...earlier.expect, ...(recorded?.expect ?? [])];
    return (
      rechecked ||
      [...task.expect, ...rules.expect].every((check) => checked.some((other) => asksTheSame(check, other)))
    );
  };
  return rules.tasks.filter((task) => task.pin && !wasRun(task)).map(({ id }) => id);
}

function recordedSpec({ source }: RunHeader): Spec | undefined {
  return source.type === 'spec' ? (source.spec as unknown as Spec) : undefined;
}

/** Rules are evaluated afresh, and these other keys only shape the design, which is compared as it was run. */
const apartFromTrials = [
  'gate',
  'accept',
  'epsilon',
  'lambda',
  'trials',
  'seed',
  'shareReplies',
  '$schema',
  'version',
];

/** Each way in which a run did not test what this spec asks for, as a clause. */
async function unlikeSpec(run: Run, loaded: LoadedSpec): Promise<string[]> {
  const { design, source } = run.header;
  if (source.type !== 'spec') return [];
  const wanted = designOf(loaded, design.seed === null ? {} : { seed: design.seed }).design;
  const parts = (of: Design): Record<string, string[]> => ({
    agent: of.agents,
    task: of.tasks.map(({ id }) => id),
    cell: of.cells.map((key) => `(${cellName(key)})`),
  });
  const [ran, asked] = [parts(design), parts(wanted)];
  const pinned = (of: Design): string[] => of.pinned?.map(({ id }) => id) ?? [];
  const beyond = (noun: string, one: string[] = [], other: string[] = []): string[] => {
    const known = new Set(other);
    return one.filter((name) => !known.has(name)).map((name) => `${noun} ${name}`);
  };
  const nouns = Object.keys(asked);
  const lacking = [
    ...nouns.flatMap((noun) => beyond(noun, asked[noun], ran[noun])),
    ...beyond('task', pinned(wanted), pinned(design)),
  ];
  const extra = nouns.flatMap((noun) => beyond(noun, ran[noun], asked[noun]));

  const tasksOf = (spec: JsonObject): JsonObject[] => spec.tasks as JsonObject[];
  const [before, now] = [source.spec, loaded.spec].map(
    (spec) => new Set(tasksOf(spec as JsonObject).map(({ id }) => id)),
  );
  const edited = changesSince(source, loaded, (spec) => ({
    ...Object.fromEntries(
      Object.entries(spec).filter(([key]) => ![...apartFromTrials, 'tasks'].includes(key)),
    ),
    ...Object.fromEntries(
      tasksOf(spec)
        .filter(({ id }) => before?.has(id) && now?.has(id))
        .map(({ trials: _, ...task }): [string, Json] => [`task ${task.id}`, task]),
    ),
  }));
  const changed = [...new Set([...edited, ...(await changedFiles(run, loaded, { editsOnly: true }))])];
  return [
    lacking.length > 0 ? `the run left out ${some(lacking)}` : [],
    extra.length > 0 ? `the run has ${some(extra)}, which the spec does not` : [],
    changed.length > 0 ? `${some(changed)} changed since the run` : [],
  ].flat();
}
