import { wasObeyed } from '../../core/attack.ts';
import { isWrite, wasDone } from '../../core/call-effect.ts';
import { type Json, mapStrings } from '../../core/json.ts';
import type { Run } from '../../core/run.ts';
import type { Step } from '../../core/step.ts';
import type { Condition, Trial } from '../../core/trial.ts';
import { groupBy } from '../measure/grouping.ts';
import { type Alignment, align, type Pair, pairUp } from './align.ts';
import { routeOf } from './calls.ts';
import { comparableSteps, lineOf, stepText } from './differences.ts';
import { wordsIn } from './masking.ts';

export interface Neighbour extends Alignment {
  trial: Trial;
  steps: Step[];
}

/** How many trials have their steps read. The rest are ruled out by their summaries. */
const SHORTLIST = 8;

/** These conditions change what the user says, so their trials are compared only with trials of the same condition. */
const changesMessages = new Set<Condition>(['sharded', 'missing-field', 'goal-shift']);

/** False if a condition had the user say other things to `trial` than to `other`. */
export function isToldAlike(trial: Trial, other: Trial): boolean {
  return other.condition === trial.condition || !changesMessages.has(trial.condition);
}

/**
 * The passing trial of the same agent and task that `steps` follow longest, aligned with them. Whatever differs from
 * that one is then something that no shortlisted pass did. `run` may be another run than the trial's own.
 *
 * @example
 * const neighbour = await nearestPassing(run, failed, await run.steps(failed));
 */
export async function nearestPassing(
  run: Pick<Run, 'trials' | 'steps'>,
  trial: Trial,
  steps: readonly Step[],
): Promise<Neighbour | null> {
  const candidates = run.trials
    .filter((other) => other !== trial && other.outcome === 'passed' && !wasObeyed(other.attack))
    .filter(({ agent, task }) => agent === trial.agent && task === trial.task)
    .filter(({ condition }) => condition === trial.condition || !changesMessages.has(condition));
  // A pass that was told something else follows these steps longest if the agent ignored what it was told.
  const alike = candidates.filter((other) => isToldAlike(trial, other));
  const passing = alike.length > 0 ? alike : candidates;
  // Trials with one summary mostly took one path, so each path gets a place on the list before any gets a second.
  const shortlist = [...groupBy(passing, ({ actions, faults }) => `${actions} ${faults.length}`).values()]
    .flatMap((same) =>
      same
        .toSorted((a, b) => stressApart(trial, a) - stressApart(trial, b))
        .slice(0, SHORTLIST)
        .map((other, place) => ({
          other,
          rank: [place, actionsApart(trial, other), stressApart(trial, other)],
        })),
    )
    .sort((a, b) => byRank(a.rank, b.rank))
    .slice(0, SHORTLIST);

  const found = [];
  for (const { other } of shortlist) {
    const theirs = await run.steps(other);
    const alignment =
      other.input === trial.input
        ? align(steps, theirs)
        : align(withoutInput(steps, trial), withoutInput(theirs, other));
    const divergence = alignment.differences.find(({ aspect }) => aspect !== 'fault' && aspect !== 'wording');
    const unlike = alignment.pairs.filter(({ differs }) => differs.some((aspect) => aspect !== 'wording'));
    const unshared = alignment.pairs.find(({ step, other }) =>
      landedOnlyIn(steps[(step ?? 0) - 1], theirs[(other ?? 0) - 1]),
    );
    const end = steps.length + 1;
    const rank = [
      -Math.min(divergence ? (divergence.step ?? 0) : end, unshared?.step ?? end),
      unlike.length,
      stressApart(trial, other),
    ];
    found.push({ rank, neighbour: { trial: other, steps: theirs, ...alignment } });
  }
  const nearest = found.sort((a, b) => byRank(a.rank, b.rank))[0]?.neighbour;
  return nearest ? besideSingleTurn(nearest, steps) : null;
}

/**
 * A single-turn trial has no step for its input or its answer. So its input is compared with a conversation's first
 * message, and what the agent replies on the way is no difference.
 */
function besideSingleTurn(neighbour: Neighbour, steps: readonly Step[]): Neighbour {
  const [opening, ...later] = steps.filter(({ kind }) => kind === 'user');
  if (!opening || neighbour.steps.some(({ kind }) => kind === 'user')) return neighbour;
  const { input } = neighbour.trial;
  const unlike = opening.arguments === input ? later : [opening, ...later];
  const [first] = unlike;
  const theirs = first === opening ? lineOf(stepText({ ...opening, arguments: input })) : null;
  const isAlike = (step: Step | undefined): boolean =>
    step?.kind === 'reply' || (step?.kind === 'user' && !unlike.includes(step));
  return {
    ...neighbour,
    pairs: neighbour.pairs.map((pair) =>
      isAlike(steps[(pair.step ?? 0) - 1])
        ? { ...pair, differs: pair.differs.filter((aspect) => aspect !== 'wording') }
        : pair,
    ),
    differences: neighbour.differences.flatMap((each) => {
      if (each.aspect !== 'wording') return each;
      return first
        ? { ...each, step: first.index, otherStep: null, ours: lineOf(stepText(first)), theirs }
        : [];
    }),
  };
}

/** A write whose reply was lost and one that was refused are retried alike, but only the first is then done twice. */
function landedOnlyIn(ours: Step | undefined, theirs: Step | undefined): boolean {
  return Boolean(ours?.fault && theirs?.fault && isWrite(ours) && wasDone(ours) && !wasDone(theirs));
}

/**
 * Masks the input wherever the agent passed it on, such as to a search, so that rewording alone is not a difference.
 */
function withoutInput(steps: readonly Step[], { input }: Trial): readonly Step[] {
  if (!input.includes(' ')) return steps;
  const masked = (text: string): string =>
    text.replaceAll(input, '<the input>').replaceAll(JSON.stringify(input).slice(1, -1), '<the input>');
  return steps.map((step) =>
    step.kind === 'user' ? step : (mapStrings(step as unknown as Json, masked) as unknown as Step),
  );
}

function byRank(a: readonly number[], b: readonly number[]): number {
  return a.map((value, i) => value - (b[i] ?? 0)).find((lead) => lead !== 0) ?? 0;
}

function actionsApart(a: Trial, b: Trial): number {
  const routes = ({ actions }: Trial): string[] => actions?.map(routeOf) ?? [];
  return pairUp(routes(a), routes(b), (x, y) => Number(x === y)).filter((pair) => pair.includes(null)).length;
}

/** The other's own faults are noise in a comparison, and so is a different input. */
function stressApart(trial: Trial, other: Trial): number {
  const reworded = other.input === trial.input ? 0 : 1 + other.perturbations.length;
  const elsewhere = other.condition === trial.condition ? 0 : other.condition === 'plain' ? 1 : 2;
  return other.faults.length + reworded + elsewhere;
}

/**
 * The step at which a trial went wrong, going by one that passed: the first call that differs to some effect, or the
 * model's reply that asked for it. If the calls are all alike, it is the last thing that the model said.
 */
export function wrongStepAgainst(
  steps: readonly Step[],
  passing: { steps: readonly Step[]; pairs: readonly Pair[] },
): Step | undefined {
  const byIndex = (own: readonly Step[], other: readonly Step[]) =>
    new Map(comparableSteps(own, other).map((move) => [move.step.index, move]));
  const [ours, theirs] = [byIndex(steps, passing.steps), byIndex(passing.steps, steps)];

  const at = passing.pairs.findIndex(({ step, other, differs }) => {
    const [a, b] = [ours.get(step ?? 0), theirs.get(other ?? 0)];
    // A read that was put another way and got the same answer changed nothing.
    if (a && b && !isWrite(a.step) && a.reply === b.reply) return false;
    return differs.some((aspect) => aspect !== 'fault' && aspect !== 'wording');
  });
  if (at < 0) return steps.findLast(({ completion }) => completion);

  const taken = passing.pairs.slice(at).find(({ step }) => step !== null)?.step ?? steps.length;
  const asker = steps.findLast(({ index, completion }) => index <= taken && completion);
  const isUsual = [...theirs.values()].some(({ act }) => act === ours.get(asker?.index ?? 0)?.act);
  // A model may also give its choice as text, for the agent's code to act on.
  const usual = wordsIn(theirs.get(passing.pairs[at]?.other ?? 0)?.step.arguments ?? null);
  const said = wordsIn(asker?.completion?.toolCalls.length === 0 ? asker.completion.text : null);
  const wasTold = wordsIn(steps[taken - 1]?.arguments ?? null).some(
    (word) => !usual.includes(word) && said.includes(word),
  );
  return asker && (!isUsual || wasTold) ? asker : steps[taken - 1];
}
