import type { Draft } from '../../agents/rewording/relations/relation.ts';
import type { FaultHit } from '../../core/faults.ts';
import { type Random, seededRandom } from '../../core/random.ts';
import type { Step } from '../../core/step.ts';
import type { Condition, Perturbation, Trial } from '../../core/trial.ts';
import type { LoadedSpec } from '../../spec/spec.ts';
import { type PlannedMessages, planMessages } from '../plan/input.ts';
import type { PlannedTrial } from '../plan/trials.ts';
import { pinsFor } from './pins.ts';
import type { SearchSpace } from './search/find-cause.ts';
import type { Candidate } from './search/search.ts';

/** Everything that set a trial apart from a clean one. */
export interface Stresses {
  faults: FaultHit[];
  perturbations: Perturbation[];
  /** A condition, such as an attack, is kept or dropped as a whole. */
  condition: Condition | null;
}

/** A failed trial, with all that it takes to run it again. */
export interface FailedTrial {
  loaded: LoadedSpec;
  trial: Trial;
  steps: Step[];
  planned: PlannedTrial;
  /** The same trial without its condition. It is `planned` itself if there is no condition. */
  plain: PlannedTrial;
}

/** The searches know stresses by position: the faults, then the perturbations, then any condition. */
export function searchSpaceOf(subject: FailedTrial): SearchSpace {
  const { trial, steps, planned, plain } = subject;
  const others = perturbationsOf(subject).length + Number(planned !== plain);
  const stresses = [...trial.faults.map(({ step }) => step), ...Array<null>(others).fill(null)];
  const mishandled = (at: number): number => Number(stresses[at] === trial.signs?.mishandled?.step);
  const calls = steps.filter(({ kind, request }) => request && kind !== 'session').map(({ index }) => index);
  return {
    stresses,
    suspects: stresses.map((_, at) => at).sort((a, b) => mishandled(b) - mishandled(a)),
    forkAt: [...calls, steps.length + 1],
  };
}

export function stressesIn(keep: readonly number[], subject: FailedTrial): Stresses {
  const [{ faults }, { key }, perturbations] = [subject.trial, subject.planned, perturbationsOf(subject)];
  return {
    faults: faults.filter((_, at) => keep.includes(at)),
    perturbations: perturbations.filter((_, at) => keep.includes(faults.length + at)),
    condition: keep.includes(faults.length + perturbations.length) ? key.condition : null,
  };
}

/** The trial that tries a candidate. The caller gives each rerun its own random draws. */
export function plannedFor({ keep, liveFrom }: Candidate, subject: FailedTrial): PlannedTrial {
  const { loaded, steps, planned, plain } = subject;
  const { faults, perturbations, condition } = stressesIn(keep, subject);
  const base = condition ? planned : plain;
  return {
    ...base,
    ...(perturbations.length < perturbationsOf(subject).length && rewordedBy(perturbations, loaded, base)),
    pins: pinsFor(faults, steps, planned.pins),
    recorded: liveFrom === undefined ? undefined : { steps, liveFrom, resendsShared: true },
  };
}

/** The input's perturbations come from today's spec, and those of later messages from the record. */
function perturbationsOf({ trial, planned }: FailedTrial): Perturbation[] {
  return [...planned.perturbations, ...trial.perturbations.filter(({ turn }) => turn)];
}

/** How many other draws a relation gets to make the edit that it made before. */
const MOST_DRAWS = 300;

/**
 * A trial's messages with only some of its perturbations. Each relation is applied again with the draws that it had.
 * If those now give the input another edit, as when a typo lands on another word, it draws until it repeats the first.
 * In a conversation's later messages, a relation is kept or dropped in all of them at once.
 */
function rewordedBy(
  kept: readonly Perturbation[],
  loaded: LoadedSpec,
  planned: PlannedTrial,
): PlannedMessages {
  const { task, key, faultSchedule } = planned;

  /** A relation for which `source` gives no random source is passed over. */
  function planWith(source: (relation: string, draft: Draft) => Random | undefined): PlannedMessages {
    const relations = loaded.kinds.relations.map((relation): typeof relation => ({
      ...relation,
      rewrite(draft) {
        const random = source(relation.name, draft);
        return random && relation.rewrite({ ...draft, random });
      },
    }));
    return planMessages({ ...loaded, kinds: { ...loaded.kinds, relations } }, task, {
      ...key,
      seed: faultSchedule.seed,
    });
  }

  const draws = new Map<string, number[]>();
  planWith((relation, { source, random }) => {
    const made: number[] = [];
    draws.set(relation + source, made);
    return () => made[made.push(random()) - 1] ?? 0;
  });

  /** Attempt 0 of a relation has its own draws. */
  const plan = (attempts: ReadonlyMap<string, number>): PlannedMessages =>
    planWith((relation, { source }) => {
      const attempt = attempts.get(relation);
      if (attempt === undefined) return undefined;
      const old = attempt === 0 ? [...(draws.get(relation + source) ?? [])] : [];
      const fresh = seededRandom('reword', relation, attempt);
      return () => old.shift() ?? fresh();
    });

  const attempts = new Map<string, number>();
  for (const { relation, before, after } of kept.filter(({ turn }) => !turn)) {
    const repeats = (attempt: number): boolean =>
      plan(attempts.set(relation, attempt)).perturbations.some(
        (made) => made.relation === relation && made.before === before && made.after === after,
      );
    attempts.set(relation, Array.from({ length: MOST_DRAWS }, (_, attempt) => attempt).find(repeats) ?? 0);
  }
  const later = new Map(kept.flatMap(({ relation, turn }) => (turn ? [[relation, 0]] : [])));
  return { ...plan(attempts), conversation: plan(later).conversation };
}
