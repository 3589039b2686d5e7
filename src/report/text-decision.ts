import { count, dollars, listed } from '../core/text.ts';
import { rateText } from '../measure/interval.ts';
import type { Slice } from '../measure/slices.ts';
import type { Percentile, Quantity } from '../measure/spread.ts';
import { amountText } from '../measure/spread.ts';
import type { Trusted } from '../measure/unreviewed.ts';
import type { AgentReport } from './agent-report.ts';
import { packed } from './layout.ts';
import type { Pen, Signal } from './style.ts';
import { bounded, type Column, few, type Items, name } from './text-items.ts';

// The rows of the summary that say where an agent can be trusted, and at what price.

const verdictColours: Record<NonNullable<Trusted['verdict']>, Signal> = {
  met: 'green',
  unproven: 'yellow',
  missed: 'red',
};

export function tags(agent: AgentReport, pen: Column): string[] {
  return few(
    agent.tags.flatMap((slice) => sliceText(slice, name(slice.tag), pen)),
    pen,
  );
}

export function lengths(agent: AgentReport, pen: Pen): string[] {
  return agent.lengths.flatMap((slice) => {
    const steps = slice.from === slice.to ? count(slice.to, 'step') : `${slice.from}–${slice.to} steps`;
    return sliceText(slice, steps, pen);
  });
}

export function holdout({ holdout: held }: AgentReport, pen: Pen): string[] {
  return held ? [...sliceText(held, 'held out', pen), ...sliceText(held.rest, 'the rest', pen)] : [];
}

function sliceText({ passRate, tasks }: Slice, label: string, pen: Pen): string[] {
  if (!passRate) return [];
  const parts = [`${bounded(passRate.value, passRate, pen)} ${label}`, pen.dim(`(${count(tasks, 'task')})`)];
  return [packed(parts, pen.width, ' ').join('\n  ')];
}

export function unreviewed(
  { unreviewed: { target, byTag, byConfidence } }: AgentReport,
  pen: Column,
): string[] {
  const describe = ({ share, achieved, verdict }: Trusted, rule: string): string => {
    if (!achieved || !verdict) return `none ${rule} at a target of ${target}`;
    const result = [
      `passed ${bounded(achieved.value, achieved, pen)}`,
      pen[verdictColours[verdict]](`target ${target} ${verdict}`),
    ];
    return [`${rateText(share)} of work ${rule}`, ...packed(result, pen.width - 2, ', ')].join('\n  ');
  };
  const chosen = byTag?.tags.length ? `tagged ${listed(few(byTag.tags.map(name), pen), 'or')}` : 'by tag';
  const threshold = byConfidence?.threshold ?? null;
  const sure = threshold === null ? 'by confidence' : `at confidence ≥ ${rateText(threshold)}`;
  const lines = [
    byTag ? describe(byTag, chosen) : [],
    byConfidence ? describe(byConfidence, sure) : [],
  ].flat();
  return lines.length > 0 ? [lines.join('\n')] : [];
}

export function spreadOf(quantity: Quantity): Items {
  const text = amountText[quantity];
  return ({ spread: { [quantity]: found } }, pen) => {
    const describe = (label: string, { value, low, high }: Percentile): string =>
      `${label} ${text(value)} ${pen.dim(high === null ? `(${text(low)} or more)` : `(${text(low)}–${text(high)})`)}`;
    return found ? (['p10', 'p50', 'p90'] as const).map((label) => describe(label, found[label])) : [];
  };
}

export function cost(agent: AgentReport, pen: Column): string[] {
  const { perTrial, perSuccess, perThousand } = agent.cost;
  return [
    perTrial === null ? [] : `${dollars(perTrial)} a trial`,
    perSuccess === null ? [] : `${dollars(perSuccess)} a success`,
    perThousand === null ? [] : `${dollars(perThousand)} per 1,000 runs`,
    pen.full ? spreadOf('cost')(agent, pen) : [],
  ].flat();
}
