import { isDeepStrictEqual } from 'node:util';
import type { ReplayResult } from '../../core/command-results.ts';
import { InputError } from '../../core/errors.ts';
import type { Pin } from '../../core/faults.ts';
import { isObject, type Json } from '../../core/json.ts';
import { FORMAT, type Run } from '../../core/run.ts';
import { soundsSecret } from '../../core/secrets.ts';
import type { Step } from '../../core/step.ts';
import { placeholdersIn } from '../../core/template.ts';
import { count, listed } from '../../core/text.ts';
import type { Recorded, Trial } from '../../core/trial.ts';
import { traitsOf } from '../../env/services/index.ts';
import { dependenciesOf } from '../../spec/services.ts';
import type { LoadedSpec, Spec } from '../../spec/spec.ts';
import { drawnAt } from '../explain/pins.ts';
import type { PlannedTrial } from '../plan/trials.ts';
import { show } from '../run/browse.ts';
import { changesSince } from '../run/manifest.ts';
import { replayModesOf } from '../trial/extensions/replay.ts';
import type { TrialRecord } from '../trial/run-trial.ts';
import { type DebugOptions, debuggable, debuggerAdvice } from './debug.ts';
import { type DiagnosticRun, withDiagnosticRun } from './diagnostic-run.ts';
import { plannedOf, type SpecOptions, specOf } from './replan.ts';

export interface ReplayOptions extends SpecOptions, DebugOptions {
  /** The step at which to go live. Default: none, so that no model and no shared service is contacted. */
  from?: number;
  /** The replay's folder. Default: inside the run's. */
  out?: string;
  signal?: AbortSignal;
}

/**
 * Runs today's agent against a trial's record, in a run of its own.
 *
 * @example
 * const { reproduced, divergence } = await replay(await openRun(), '3fa2');
 */
export async function replay(run: Run, trialId: string, options: ReplayOptions = {}): Promise<ReplayResult> {
  const { steps, ...original } = await show(run, trialId);
  const { from = null, out, signal } = options;
  if (from !== null && !(Number.isInteger(from) && from >= 1 && from <= steps.length + 1)) {
    throw new InputError(
      `trial ${original.id} has ${count(steps.length, 'step')}. Go live at a step from 1 to ${steps.length + 1}.`,
    );
  }

  async function attempt(): Promise<ReplayResult> {
    const loaded = await specOf(run, options);
    const planned = plannedOf(loaded, run, original);
    const recorded = { steps, liveFrom: from, trial: original };
    const pins = planned.pins ?? pinsIn(original, steps);
    const ready = debuggable(loaded, original.agent, options);
    return withDiagnosticRun(ready, { purpose: 'replay', parent: run, out, signal }, async (replaying) => {
      const made = await runOnce(replaying, { ...planned, pins, recorded }, signal);
      const { trial } = made;
      const { id, outcome, severity, reason, violations, attack, faults } = original;
      const divergence = trial.replay?.divergence ?? null;
      const sameOutcome = isDeepStrictEqual(verdictOf(original), verdictOf(trial));
      const calls = made.steps.filter(({ request, kind }) => request && kind !== 'session');
      const replayed = calls.filter((step) => step.replayed).length;
      return {
        format: FORMAT,
        run: { id: replaying.record.header.id, location: replaying.record.location },
        original: { id, outcome, severity, reason, violations, attack, faults },
        trial,
        from,
        sameOutcome,
        // A trial that never began has no `replay` field, and so does not count as reproduced.
        reproduced: sameOutcome && trial.replay?.divergence === null,
        divergence,
        steps: { replayed, live: calls.length - replayed },
        notes: notesOn({ run, loaded, recorded, trial }),
        debugger: debuggerAdvice(loaded.spec.agents[original.agent], run.location, id, from),
      };
    });
  }
  const { source } = run.header;
  return from === null && source.type === 'spec' ? withDummyVariables(source.spec, attempt) : attempt();
}

/** The strategy of a replay: a single trial. Rejects if `signal` aborts. */
async function runOnce(
  { scheduler, request }: DiagnosticRun,
  planned: PlannedTrial,
  signal: AbortSignal | undefined,
): Promise<TrialRecord> {
  const results: TrialRecord[] = [];
  const requests = [request(planned, (result) => results.push(result))];
  await scheduler.run({ next: () => requests.pop() });
  const [result] = results;
  // With no budget, only the signal can stop the scheduler.
  if (!result) throw signal?.reason;
  return result;
}

/** Pins the same faults to the same calls. Seeded faults would move if today's agent made one more call. */
function pinsIn({ faults }: Trial, steps: readonly Step[]): Pin[] {
  return faults.map(({ step, ...pin }) => ({ ...pin, ...drawnAt(steps[step - 1]) }));
}

function verdictOf({ outcome, severity, checks, attack }: Trial): unknown {
  const missed = checks.flatMap((check) =>
    check.outcome === 'passed' ? [] : `${check.name} ${check.outcome}`,
  );
  return [outcome, severity, missed.sort(), attack?.delivered, attack?.reached];
}

interface Replayed {
  run: Run;
  loaded: LoadedSpec;
  recorded: Recorded;
  trial: Trial;
}

/** Notes on what limits a replay's result. */
function notesOn(replayed: Replayed): string[] {
  const { trial } = replayed;
  const changed = changesFor(replayed);
  return [
    ...(changed.length > 0 ? [`Changed since the run: ${listed(changed)}.`] : []),
    ...onSharedServices(replayed),
    ...onUnfiredFaults(replayed),
    ...(trial.replay?.notes ?? []),
    ...(trial.warnings ?? []),
  ];
}

/** Other tasks, such as one that was just promoted, do not affect this trial. */
function changesFor({ run: { header }, loaded, trial }: Replayed): string[] {
  if (header.source.type !== 'spec') return [];
  const narrowed = <Kind>(spec: Kind): Kind => {
    const { tasks } = spec as Spec;
    return { ...spec, tasks: tasks.filter(({ id }) => id === trial.task) };
  };
  const { source } = header;
  return changesSince({ ...source, spec: narrowed(source.spec) }, { ...loaded, spec: narrowed(loaded.spec) });
}

function onSharedServices({ loaded: { spec }, recorded }: Replayed): string[] {
  const services = Object.entries(traitsOf(spec.services)).map(([name, traits]) => ({
    name,
    traits,
    dependencies: dependenciesOf(name, spec.services),
  }));
  return [...replayModesOf(services, recorded)].flatMap(([name, replayMode]) => {
    if (replayMode !== 'shared') return [];
    const what = services.some((service) => service.name === name && service.traits.shared)
      ? 'is shared'
      : 'calls a service that a replay leaves alone';
    return recorded.liveFrom === null
      ? `Service "${name}" ${what}, so it was not contacted and its replies came from the record. This shows what the agent does, and not what that service would hold.`
      : `Service "${name}" ${what}, so it was sent no write and was not reset. Writes were answered from the record, and live reads saw what it holds now.`;
  });
}

/** An agent that passes because it never met the fault has not been shown to survive it. */
function onUnfiredFaults({ recorded, trial }: Replayed): string[] {
  return (recorded.trial?.faults ?? []).flatMap(({ step, kind, service, name }, at, all) => {
    const alike = (other: Trial['faults'][number]): boolean =>
      other.kind === kind && other.service === service;
    const fired = all.slice(0, at).filter(alike).length < trial.faults.filter(alike).length;
    return fired
      ? []
      : `The ${kind} at step ${step} (${name}) did not happen this time, so the agent was not tested against it.`;
  });
}

const soundsLikeAddress = /url|uri|base|endpoint|upstream|host/i;

/**
 * Does some work with a dummy value for each unset variable that a full replay can do without: keys, and whatever
 * leads to a model or a shared service. Templates read the process's environment, so that is where they go.
 */
async function withDummyVariables<Result>(spec: Json, work: () => Promise<Result>): Promise<Result> {
  const { services, models = null } = isObject(spec) ? spec : {};
  const outside = Object.values(isObject(services) ? services : {}).filter(
    (service) =>
      isObject(service) &&
      (service.upstream ?? (['http', 'mcp'].includes(String(service.type)) && service.url)),
  );
  const addresses = variablesIn(
    outside.flatMap((service) => (isObject(service) ? (service.upstream ?? service.url ?? []) : [])),
  );
  const optional = [
    ...variablesIn(spec).filter((name) => soundsSecret(name)),
    ...variablesIn([...outside, models]),
  ];
  const unset = optional.filter((name) => process.env[name] === undefined);
  for (const name of unset) {
    const isAddress = !soundsSecret(name) && (addresses.includes(name) || soundsLikeAddress.test(name));
    process.env[name] = isAddress ? 'http://127.0.0.1:0' : `seatrial-replay-${name}`;
  }
  try {
    return await work();
  } finally {
    for (const name of unset) delete process.env[name];
  }
}

function variablesIn(value: Json): string[] {
  return placeholdersIn(value).flatMap(({ name }) =>
    name.startsWith('env.') ? name.slice('env.'.length) : [],
  );
}
