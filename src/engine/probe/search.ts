// The course of a probe, whether it is a command of its own or follows a sweep.

import { type ProbeCell, probeSubjects } from '../../analysis/measure/probe/cells.ts';
import { InputError } from '../../core/errors.ts';
import type { ProbeSettings } from '../../core/probe.ts';
import type { Run, RunRecord } from '../../core/run.ts';
import { endingFile, writeWhole } from '../../record/layout.ts';
import { faultsToProbe } from '../../spec/faults.ts';
import type { LoadedSpec } from '../../spec/spec.ts';
import type { DiagnosticRun } from '../replay/diagnostic-run.ts';
import { firstOfEachKind, likeliestFirst } from './order.ts';
import { type ProbeBudget, ProbeStrategy } from './strategy.ts';

interface SearchOptions extends Pick<ProbeSettings, 'depth' | 'tries'> {
  budget: ProbeBudget;
  signal: AbortSignal | undefined;
  /** Settles every fault at a write before any other is tried. */
  writesFirst?: boolean;
  /** Whether a task is known never to pass, so that one more trial is enough to say so. */
  isHopeless?(agent: string, task: string): boolean;
}

/** Finds a passing trial of each task, and then settles each fault at each of its calls. */
export async function search(run: DiagnosticRun, options: SearchOptions): Promise<Run> {
  const { record, scheduler, loaded } = run;
  const { budget, depth, tries, writesFirst, isHopeless, signal } = options;
  const { design } = record.header;
  const strategy = new ProbeStrategy(run, budget, { depth, tries });
  const reserveOrThrow = async (trials: number): Promise<void> => {
    if (!(await budget.reserve(trials)))
      throw new InputError(`${scheduler.conditions.stop?.message} No fault was tried.`);
  };

  const ids = new Set(design.tasks.map(({ id }) => id));
  const baselines = loaded.spec.tasks
    .filter(({ id }) => ids.has(id))
    .flatMap((task) =>
      design.agents.map((name) => strategy.findPass(name, task, isHopeless?.(name, task.id))),
    );
  await reserveOrThrow(baselines.length);
  await strategy.follow(baselines);

  const settle = (cells: readonly ProbeCell[]): Promise<void> =>
    strategy.follow(likeliestFirst(cells).map((cell) => strategy.settle(cell)));
  for (let level = 1; level <= depth && !scheduler.stopped; level++) {
    const open = (): ProbeCell[] => openCells(record).filter(({ after }) => (after ? 2 : 1) === level);
    const trials = open().length * tries;
    await (level === 1 ? reserveOrThrow(trials) : budget.reserve(trials));
    const writes = (): ProbeCell[] => open().filter(({ call }) => call.effect === 'write');
    for (const batch of writesFirst ? [writes, open] : [open]) {
      // What the first of a set of like calls shows saves the others their proof.
      if (!scheduler.stopped) await settle(firstOfEachKind(batch()));
      if (!scheduler.stopped) await settle(batch());
    }
  }

  // A budget that ran out with the last trial has cut nothing short.
  const isWhole =
    openCells(record).length === 0 && probeSubjects(record).every(({ clean }) => clean.length > 0);
  const stop =
    isWhole && scheduler.conditions.stop?.cause === 'budget' ? undefined : scheduler.conditions.stop;
  if (!signal?.aborted && stop?.cause !== 'broken')
    writeWhole(endingFile(record.location), `${JSON.stringify({ stop })}\n`);
  return { ...record, stop };
}

function openCells(record: RunRecord): ProbeCell[] {
  return probeSubjects(record)
    .flatMap(({ cells }) => cells)
    .filter(({ decision }) => decision.status === 'open');
}

/** The kinds of fault that a probe of this spec tries, and those that it leaves out. */
export function kindsToProbe({
  spec,
  kinds: { faults },
}: LoadedSpec): Pick<ProbeSettings, 'kinds' | 'unlisted'> {
  const tried = new Set(faultsToProbe(spec, faults).map(({ kind }) => kind));
  return {
    kinds: faults.filter(({ kind }) => tried.has(kind)).map(({ kind, needs }) => ({ kind, needs })),
    unlisted: faults.map(({ kind }) => kind).filter((kind) => !tried.has(kind)),
  };
}

/** The spec without what only a sweep has, so that none of it is checked, warned of or noted. */
export function forProbing(loaded: LoadedSpec): LoadedSpec {
  const { spec, placeOf } = loaded;
  if (spec.faults.use.length === 0)
    throw new InputError(
      'there is no fault to try. List some, or leave "use" out.',
      placeOf(['faults', 'use']),
    );
  return { ...loaded, spec: { ...spec, epsilon: [0], lambda: [0], k: [1], conditions: [], gate: [] } };
}
