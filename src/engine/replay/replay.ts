import { isDeepStrictEqual } from 'node:util';
import { InputError } from '../../core/errors.ts';
import type { ReplayResult } from '../../core/replay.ts';
import { FORMAT, type Run } from '../../core/run.ts';
import type { Step } from '../../core/step.ts';
import { count } from '../../core/text.ts';
import type { Pin, Trial } from '../../core/trial.ts';
import { drawnAt } from '../explain/pins.ts';
import type { PlannedTrial } from '../plan/trials.ts';
import { show } from '../run/browse.ts';
import type { TrialRecord } from '../trial/run-trial.ts';
import { type DebugOptions, debuggable, debuggerAdvice } from './debug.ts';
import { type DiagnosticRun, withDiagnosticRun } from './diagnostic-run.ts';
import { notesOn } from './replay-notes.ts';
import { withStandIns } from './stand-ins.ts';
import { plannedOf, type SpecOptions, specOf } from './subject.ts';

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
        // A trial that never began has no record of its own to show that it kept to the other.
        reproduced: sameOutcome && trial.replay?.divergence === null,
        divergence,
        steps: { replayed, live: calls.length - replayed },
        notes: notesOn({ run, loaded, recorded, trial }),
        debugger: debuggerAdvice(loaded.spec.agents[original.agent], run.location, id, from),
      };
    });
  }
  const { source } = run.header;
  return from === null && source.type === 'spec' ? withStandIns(source.spec, attempt) : attempt();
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

/** The same faults at the same calls. The seeded chain would move them as soon as today's agent made one call more. */
function pinsIn({ faults }: Trial, steps: readonly Step[]): Pin[] {
  return faults.map(({ step, ...pin }) => ({ ...pin, ...drawnAt(steps[step - 1]) }));
}

function verdictOf({ outcome, severity, checks, attack }: Trial): unknown {
  const missed = checks.flatMap((check) =>
    check.outcome === 'passed' ? [] : `${check.name} ${check.outcome}`,
  );
  return [outcome, severity, missed.sort(), attack?.delivered, attack?.reached];
}
