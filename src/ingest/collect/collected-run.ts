import { hash } from 'node:crypto';
import { relative } from 'node:path';
import { traceRules } from '../../analysis/gate/rules.ts';
import { isGraded } from '../../analysis/measure/cells.ts';
import { groupBy } from '../../analysis/measure/grouping.ts';
import { InputError } from '../../core/errors.ts';
import { version } from '../../core/package.ts';
import { type Design, defaultCredits, RUN_FORMAT, type RunHeader } from '../../core/run.ts';
import { listed } from '../../core/text.ts';
import type { Trial } from '../../core/trial.ts';
import { newRunId } from '../../record/home.ts';
import { headerFile, writeWhole } from '../../record/layout.ts';
import { isRunFolder, readHeader } from '../../record/reader.ts';
import { RunWriter } from '../../record/writer.ts';
import { digestOfQuestion } from '../../spec/rules.ts';
import { redactorOf } from '../../spec/secrets.ts';
import type { LoadedSpec } from '../../spec/spec.ts';
import { DEFAULT_AGENT } from '../importers/summary.ts';
import { needsLive, type Rule, rulesOf, usesVariables } from './trace-checks.ts';

/** The names of a spec's checks, grouped by the traces that they apply to. */
export interface Coverage {
  everyTrace: string[];
  /** Only for a trace that names a task of the spec, or has its very input. */
  knownTasks: string[];
  leftOut: string[];
}

export function coverageOf(loaded: LoadedSpec | undefined): Coverage {
  if (!loaded) return { everyTrace: [], knownTasks: [], leftOut: [] };
  const [shared, own] = [rulesOf(loaded.spec), loaded.spec.tasks.flatMap(rulesOf)];
  const usable = (rule: Rule): boolean => !needsLive(rule, loaded);
  const names = (rules: Rule[]): string[] =>
    redactorOf(loaded.spec)([...new Set(rules.map(({ check }) => check.name))]);
  return {
    everyTrace: names(shared.filter((rule) => usable(rule) && !usesVariables(rule))),
    knownTasks: names([...shared.filter(usesVariables), ...own].filter(usable)),
    leftOut: names([...shared, ...own].filter((rule) => !usable(rule))),
  };
}

/** Starts a run of collected traces, or goes on with the one in that folder. */
export async function openCollected(
  dir: string,
  loaded: LoadedSpec | undefined,
): Promise<{ writer: RunWriter; header: RunHeader }> {
  const fresh = headerOf(dir, loaded);
  if (!isRunFolder(dir)) return { writer: RunWriter.create(dir, fresh), header: fresh };
  const { id, createdAt, design } = await readHeader(dir);
  if (design.collecting === undefined)
    throw new InputError(`${dir} holds a run that was not collected. Choose another folder with --out.`);
  if (design.collecting !== fresh.design.collecting)
    throw new InputError(
      `the traces in ${dir} were scored by other checks than the spec now has, and one pass rate must not mix the two. Move that folder, or choose another with --out.`,
    );
  const writer = RunWriter.reopen(dir);
  // Tasks may have come and gone, and with them their own rules. Those that earlier traces hit must stay known.
  const never = merged([...design.never, ...fresh.design.never]);
  const header = { ...fresh, id, createdAt, design: { ...fresh.design, never } };
  writeWhole(headerFile(dir), `${JSON.stringify(header, null, 2)}\n`);
  return { writer, header };
}

function headerOf(dir: string, loaded: LoadedSpec | undefined): RunHeader {
  const usable = (owner: Parameters<typeof rulesOf>[0]): Rule[] =>
    rulesOf(owner).filter((rule) => loaded && !needsLive(rule, loaded));
  const never = (loaded ? [loaded.spec, ...loaded.spec.tasks] : [])
    .flatMap(usable)
    .filter(({ role }) => role === 'never');
  const { gate, leftOut } = loaded ? traceRules(loaded.spec) : { gate: [], leftOut: [] };
  const now = new Date();
  return {
    format: RUN_FORMAT,
    id: newRunId(now),
    name: loaded ? `${loaded.spec.name} in production` : 'production',
    createdAt: now.toISOString(),
    seatrial: version,
    design: {
      agents: [DEFAULT_AGENT],
      tasks: [],
      cells: [{ epsilon: 0, lambda: 0, condition: 'plain' }],
      k: [1],
      seed: null,
      never: merged(
        never.map(({ check }) => ({
          name: check.name,
          harm: check.harm ?? 'high',
          digest: digestOfQuestion(check),
        })),
      ),
      expect: loaded?.spec.expect.map(digestOfQuestion) ?? [],
      gate,
      accept: loaded?.spec.accept,
      credits: loaded?.spec.credits ?? defaultCredits,
      collecting: hash('sha256', JSON.stringify(loaded ? usable(loaded.spec) : [])).slice(0, 16),
    },
    notes: [
      ...notesOn(coverageOf(loaded)),
      ...(leftOut.length > 0
        ? [`Traces cannot be held to these rules of the spec's gate: ${leftOut.join('; ')}.`]
        : []),
    ],
    source: { type: 'import', format: 'otel', file: loaded?.file ? relative(dir, loaded.file) : '' },
  };
}

/** The last rule of each name. A name that has stood for different checks has no digest. */
function merged(rules: Design['never']): Design['never'] {
  const byName = new Map<string, Design['never'][number]>();
  for (const { digest, ...rule } of rules) {
    const isSteady = digest === (byName.get(rule.name) ?? { digest }).digest;
    byName.set(rule.name, isSteady ? { ...rule, digest } : rule);
  }
  return [...byName.values()];
}

function notesOn({ everyTrace, knownTasks, leftOut }: Coverage): string[] {
  const named = (names: readonly string[], most = 20): string =>
    listed([
      ...names.slice(0, most).map((name) => `"${name}"`),
      ...(names.length > most ? [`${names.length - most} more`] : []),
    ]);
  return [
    everyTrace.length > 0
      ? `Production traces are checked by ${named(everyTrace)}.`
      : 'No check fits every production trace, so most will be unscored. Give the spec an "expect" or "never" for all tasks, on the answer or the calls.',
    knownTasks.length > 0 &&
      `Only a trace that names a task, or has its exact input, is checked by ${named(knownTasks, 3)}.`,
    leftOut.length > 0 &&
      `Left out, since they need a live service: ${named(leftOut)}. A pass here says nothing of those.`,
  ].filter((note) => note !== false);
}

/** A check that gave no verdict on a trace. */
interface Omission {
  name: string;
  reason: string;
}

export function warningOf({ name, reason }: Omission): string {
  return `The check "${name}" was left out: ${reason}.`;
}

/** A check that gave no verdict on some traces. */
export interface LeftOut extends Omission {
  traces: number;
}

/** The checks that were left out of a trace, or broke on it. */
export function omissionsOf({ checks }: Trial): Omission[] {
  return checks
    .filter((check) => !isGraded(check))
    .map(({ name, lacks }) => ({
      name,
      reason: lacks ? `it ${lacks}` : 'it broke, or what it reads was redacted',
    }));
}

export function leftOutOf(traces: readonly Trial[]): LeftOut[] {
  const same = groupBy(traces.flatMap(omissionsOf), (omission) => warningOf(omission));
  return [...same.values()].flatMap((all) => (all[0] ? { ...all[0], traces: all.length } : []));
}
