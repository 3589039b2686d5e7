import { replyGroupOf, type Trial } from '../../core/trial.ts';

/**
 * How many different executions these trials are. One that got every model reply from other trials, and then met the
 * same faults and did the same as one of them, is no further chance for anything to go wrong.
 */
export function distinctExecutions(trials: readonly Trial[]): number {
  const isCopy = ({ paid }: Trial): boolean => paid?.modelCalls === 0 && paid.sharedCalls > 0;
  if (!trials.some(isCopy)) return trials.length;
  const courseOf = (trial: Trial): string => {
    const { faults, respelt = 0, actions, outcome, violations } = trial;
    const met = faults.map(({ kind, step }) => [kind, step]);
    return JSON.stringify([replyGroupOf(trial), met, respelt, actions, outcome, violations]);
  };
  const originals = trials.filter((trial) => !isCopy(trial));
  const courses = new Set(originals.map(courseOf));
  const others = new Set(
    trials
      .filter(isCopy)
      .map(courseOf)
      .filter((course) => !courses.has(course)),
  );
  return originals.length + others.size;
}
