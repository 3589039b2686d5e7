import type { Design } from '../../core/run.ts';
import { count } from '../../core/text.ts';
import { type AgentCells, countTrials, isGraded, notRun } from '../measure/cells.ts';
import { difference, differenceOfIntervals } from '../measure/compare/difference.ts';
import { equalRounds, gradedInBoth } from '../measure/compare/subsets.ts';
import { type Interval, TAIL } from '../measure/interval.ts';
import type { Figure, UngradedAs } from './figure.ts';
import { adviceText, amountText, differenceText, jsonInterval } from './figure.ts';
import { absentStress, fewestPlanned, ungraded } from './gaps.ts';
import { trialsForGap } from './trials-needed.ts';
import { type Doubt, decided, type Finding, inconclusive } from './verdict.ts';

/** One figure of one agent, to be held to the same figure of a baseline, on the same tasks and cells. */
export interface RegressionTest {
  figure: Figure;
  maxDrop: number | undefined;
  agent: AgentCells;
  before: AgentCells;
  design: Design;
  paired: boolean;
  /** The chance allowed of failing an unchanged agent here. */
  failingTail: number;
}

const reversed: Record<UngradedAs, UngradedAs> = { graded: 'graded', worst: 'best', best: 'worst' };

/** `passingTail` is the chance allowed of passing an agent that has dropped by `maxDrop`. */
export function evaluateRegression(test: RegressionTest, passingTail = TAIL): Finding {
  const { figure, maxDrop, agent, before, design, failingTail } = test;
  const change = changeIn(test, 'graded', TAIL);
  const text = changeText(figure, change);
  const found = (finding: Finding, trialsNeeded: number | null = null): Finding => ({
    ...finding,
    estimate: jsonInterval(figure.read(agent, design, 'graded', TAIL)),
    difference: jsonInterval(change),
    trialsNeeded,
  });
  const spared = absentStress(before.cells);
  if (spared) return found(inconclusive('no-stress', `in the baseline, ${spared}`));

  const atBest = gainIn(test, 'best', failingTail);
  if (atBest && isWorse(atBest, maxDrop)) return found(decided('fail', text));
  const absent = absentStress(agent.cells);
  if (absent) return found(inconclusive('no-stress', absent));

  const [ours, theirs] = [ungraded(agent.cells), ungraded(before.cells)];
  const missing = [ours ?? [], theirs ? `${theirs} in the baseline` : []].flat().join(', and ');
  const doubt: Doubt = isPartial(before) ? 'partial-baseline' : 'ungraded';
  const gain = gainOf(figure, change);
  if (!gain || !atBest) return found(inconclusive(doubt, `${text}, and ${missing}`));

  if (maxDrop === undefined) {
    const worst = missing ? gainIn(test, 'worst', failingTail) : atBest;
    // Finding no drop proves nothing of a run that was cut short, whose interval is only the wider for it.
    if (!worst || isWorse(worst, maxDrop) || notRun(countTrials(agent.cells)) > 0)
      return found(inconclusive(doubt, `${text}, and ${missing}`));
    if (gain.value < 0 && isUnbounded(test))
      return found(
        inconclusive('too-few-trials', `${text}; the baseline's interval is 0–1, so no drop could fail it`),
      );
    return found(decided('pass', `${text}; ${notRuledOut(figure, -gain.low)}`));
  }
  const atWorst = missing || passingTail !== TAIL ? gainIn(test, 'worst', passingTail) : gain;
  if ((atWorst?.low ?? -1) >= -maxDrop) return found(decided('pass', text));
  const needed =
    gain.value >= -maxDrop
      ? trialsForGap(fewestPlanned(agent), gain.value - gain.low, gain.value + maxDrop)
      : trialsForGap(fewestPlanned(agent), atBest.high - atBest.value, -gain.value);
  if (missing) return found(inconclusive(doubt, `${text}, and ${missing}`), needed);
  return found(
    inconclusive('too-few-trials', `${text}; ${adviceText(needed)}${needed ? ', in both runs' : ''}`),
    needed,
  );
}

/** Whether the test fails, for runs with every trial graded. */
export function isShownWorse(test: RegressionTest): boolean {
  const gain = gainIn(test, 'graded', test.failingTail);
  return gain !== null && isWorse(gain, test.maxDrop);
}

/** Replaces a pass when the runs are too small for any change to have failed the rule. */
export function tooSmallToFail(test: RegressionTest, pass: Finding, trialsNeeded: number): Finding {
  const text = changeText(test.figure, changeIn(test, 'graded', TAIL));
  const detail = `${text}; no change could fail it with so few trials. It needs ${count(trialsNeeded, 'trial')} of each task, in both runs`;
  return { ...pass, verdict: 'inconclusive', doubt: 'too-few-trials', detail, trialsNeeded };
}

function isWorse(gain: Interval, maxDrop = 0): boolean {
  return gain.high < 0 && gain.value < -maxDrop;
}

function isPartial({ cells }: AgentCells): boolean {
  return notRun(countTrials(cells)) > 0 || cells.some(({ trials }) => !trials.some(isGraded));
}

/** Whether the baseline's interval for a metric is 0–1 at any size, as for `harm` with no violation. */
function isUnbounded({ figure, before, design }: RegressionTest): boolean {
  const then = figure.span === 'run' ? figure.read(before, design, 'graded', TAIL) : null;
  return then?.low === 0 && then.high === 1;
}

function changeText(figure: Figure, change: Interval | null): string {
  return change ? `changed by ${differenceText(figure, change)}` : 'no estimate';
}

/** The run minus the baseline. What counts against one counts for the other. */
export function changeIn(test: RegressionTest, ungradedAs: UngradedAs, tail: number): Interval | null {
  const { figure, design, paired } = test;
  if (figure.parts) {
    const [agent, before] =
      ungradedAs === 'graded'
        ? gradedInBoth(test.agent, test.before, figure.k(design))
        : [test.agent, test.before];
    const [now, then] = [
      figure.parts(agent, design, ungradedAs),
      figure.parts(before, design, reversed[ungradedAs]),
    ];
    return now && then && difference(now, then, paired, tail);
  }
  // Some metrics are biased by the number of trials, so both sides must have the same.
  const [agent, before] =
    figure.span === 'run' ? equalRounds(test.agent, test.before) : [test.agent, test.before];
  const [now, then] = [
    figure.read(agent, design, ungradedAs, tail),
    figure.read(before, design, reversed[ungradedAs], tail),
  ];
  return now && then && differenceOfIntervals(now, then);
}

export function gainIn(test: RegressionTest, ungradedAs: UngradedAs, tail: number): Interval | null {
  return gainOf(test.figure, changeIn(test, ungradedAs, tail));
}

/** A change with its sign turned so that more is better. */
function gainOf({ better }: Figure, change: Interval | null): Interval | null {
  if (!change || better === 'higher') return change;
  return { value: -change.value, low: -change.high, high: -change.low };
}

function notRuledOut(figure: Figure, loss: number): string {
  const word = figure.better === 'higher' ? 'drop' : 'rise';
  if (loss <= 0) return `any ${word} is ruled out`;
  return `a ${word} of ${Number.isFinite(loss) ? `up to ${amountText(figure, loss)}` : 'any size'} is not ruled out`;
}
