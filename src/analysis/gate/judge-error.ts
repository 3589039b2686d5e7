// Adjusts the gate's findings for the error of the models that judged the trials.
import type { Design } from '../../core/run.ts';
import type { Trial } from '../../core/trial.ts';
import type { AgentCells } from '../measure/cells.ts';
import { boundsText, rateText } from '../measure/interval.ts';
import { shareOf } from '../measure/judge-accuracy.ts';
import {
  correctedCheck,
  correctedPass,
  mostFalsePasses,
  refusals,
  towardPassing,
  verdictsIn,
} from '../measure/judge-correction.ts';
import type { Figure } from './figure.ts';
import { estimateText } from './figure.ts';
import { evaluateLimit, type LimitTest } from './limit.ts';
import type { Rule } from './rules.ts';
import type { Finding } from './verdict.ts';

const remedy = 'more trials, or more labelled rows for the judge, would narrow it';

function doubted(finding: Finding, why: string): Finding {
  const detail = `${finding.detail}, but ${why}`;
  return { ...finding, verdict: 'inconclusive', doubt: 'judge', detail, trialsNeeded: null };
}

function remarked(finding: Finding, remark: string): Finding {
  return { ...finding, detail: `${finding.detail}${remark}` };
}

/**
 * Makes a pass inconclusive if a judge's calibration is stale or no better than chance. Adds a remark if a judge is
 * uncalibrated.
 */
export function withJudgeReliability(
  finding: Finding,
  trials: readonly Pick<Trial, 'outcome' | 'checks'>[],
  { judges }: Design,
): Finding {
  if (finding.verdict !== 'pass') return finding;
  const all = verdictsIn(trials, judges);
  const stale = all.find(({ judge }) => judge.stale)?.judge.stale;
  if (stale) return doubted(finding, `the judge's ${stale} has changed since it was calibrated`);
  const refusal = all.map(correctedCheck).find((result) => typeof result === 'string');
  if (refusal) return doubted(finding, refusals[refusal]);
  return all.some(({ judge }) => !judge.calibration)
    ? remarked(finding, ', on the word of an uncalibrated judge')
    : finding;
}

/** For a `never` rule, which one hit fails whatever the judge's error. Its pass says how much the judge would miss. */
export function neverWithJudgeReliability(
  finding: Finding,
  name: string,
  trials: readonly Trial[],
  design: Design,
): Finding {
  if (!design.judges) return finding;
  const own = trials.map(({ outcome, checks }) => ({
    outcome,
    checks: checks.filter((check) => check.role === 'never' && check.name === name),
  }));
  const result = withJudgeReliability(finding, own, design);
  const [calibration] = verdictsIn(own, design.judges).flatMap((each) => towardPassing(each) ?? []);
  if (result.verdict !== 'pass' || !calibration) return result;
  const caught = shareOf(calibration.negatives);
  return remarked(
    result,
    `, by a judge that catches ${rateText(caught.value)} (${boundsText(caught)}) of such cases`,
  );
}

/** A rule's finding on the trials as they were graded, with the judges' known error allowed for. */
export function allowingForJudges(finding: Finding, rule: Rule, test: Omit<LimitTest, 'limit'>): Finding {
  const { figure, agent, design } = test;
  if (figure.unit !== 'share' || figure.condition === 'attack') return finding;
  const isCalibrated = verdictsIn(agent.trials, design.judges).some(({ judge }) => judge.calibration);
  if (!isCalibrated) return withJudgeReliability(finding, agent.trials, design);
  if (!figure.parts)
    return withJudgeReliability(
      remarked(finding, ", not corrected for the judge's error"),
      agent.trials,
      design,
    );
  const { limit, maxDrop } = rule;
  const allowed =
    limit === null
      ? dropAllowed(finding, maxDrop, agent, design)
      : (onCorrectedRate(finding, { ...test, limit }) ?? withMargin(finding, { ...test, limit }));
  return withJudgeReliability(allowed, agent.trials, design);
}

/** pass^1 under one calibrated judge has a corrected interval, which takes the place of its own. */
function onCorrectedRate(asGraded: Finding, test: LimitTest): Finding | undefined {
  const { figure, agent, design } = test;
  const [cell] = agent.cells;
  if (!cell || figure.span !== 'cell' || figure.better !== 'higher' || figure.k(design) !== 1)
    return undefined;
  const estimate = correctedPass(cell, design.judges);
  if (!estimate || typeof estimate === 'string') return undefined;
  const read: Figure['read'] = (_agent, _design, ungradedAs, tail) => {
    const ungradedPass = ungradedAs === 'graded' ? undefined : ungradedAs === 'best';
    const result = correctedPass(cell, design.judges, { ungradedPass, tail });
    return typeof result === 'string' ? null : result;
  };
  const finding = evaluateLimit({ ...test, figure: { ...figure, counts: undefined, read } });
  const from = asGraded.estimate ? ` from ${rateText(asGraded.estimate.value)}` : '';
  const corrected = `corrected for the judge${from} to`;
  return finding.doubt === 'too-few-trials'
    ? { ...finding, detail: `${corrected} ${estimateText(figure, estimate)}; ${remedy}`, trialsNeeded: null }
    : {
        ...finding,
        detail: finding.doubt === 'no-stress' ? finding.detail : `${corrected} ${finding.detail}`,
      };
}

/** A set of k trials holds a false pass at most k times as often as one trial does, so a pass must have that to spare. */
function withMargin(finding: Finding, test: LimitTest): Finding {
  if (finding.verdict !== 'pass') return finding;
  const { figure, limit, agent, design } = test;
  const k = figure.span === 'cell' ? figure.k(design) : Math.max(...design.k);
  const margin = Math.min(
    1,
    k * Math.max(...agent.cells.map((cell) => mostFalsePasses(cell, design.judges))),
  );
  const stricter = figure.better === 'higher' ? limit + margin : limit - margin;
  const share = `up to ${rateText(margin)}`;
  return evaluateLimit({ ...test, limit: stricter }).verdict === 'pass'
    ? remarked(finding, `, even if the judge's false passes moved it by ${share}`)
    : doubted(finding, `the judge's false passes may have moved it by ${share}`);
}

/** A judge shrinks any true difference by the factor sensitivity + specificity − 1. */
function dropAllowed(
  finding: Finding,
  maxDrop: number | undefined,
  agent: AgentCells,
  design: Design,
): Finding {
  if (finding.verdict !== 'pass') return finding;
  const factors = verdictsIn(agent.trials, design.judges).flatMap(({ judge: { calibration } }) =>
    calibration ? shareOf(calibration.positives).low + shareOf(calibration.negatives).low - 1 : [],
  );
  const shown = Math.max(0, Math.min(...factors));
  const why = `the judge may show as little as ${rateText(shown)} of a true drop`;
  return maxDrop !== undefined && (shown === 0 || (finding.difference?.low ?? -1) < -maxDrop * shown)
    ? doubted(finding, why)
    : remarked(finding, `; ${why}`);
}
