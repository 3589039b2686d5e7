import { rateText } from '../../../analysis/measure/interval.ts';
import type { Slice } from '../../../analysis/measure/slices.ts';
import type { Trusted } from '../../../analysis/measure/unreviewed.ts';
import { count } from '../../../core/text.ts';
import type { AgentReport } from '../../data/agent-report.ts';
import type { Inline } from '../model.ts';
import { dim, grouped, joined, rateOf, spans, styled } from '../model.ts';
import { few, name } from './items.ts';

function sliceRate({ passRate, tasks }: Slice, label: Inline): Inline[] {
  return passRate ? [grouped([spans`${rateOf(passRate)} ${label}`, dim(`(${count(tasks, 'task')})`)])] : [];
}

export function lengths(agent: AgentReport): Inline[] {
  return agent.lengths.flatMap((slice) =>
    sliceRate(slice, slice.from === slice.to ? count(slice.to, 'step') : `${slice.from}–${slice.to} steps`),
  );
}

export function tags(agent: AgentReport): Inline[] {
  return agent.tags.flatMap((slice) => sliceRate(slice, name(slice.tag)));
}

export function holdout({ holdout: held }: AgentReport): Inline[] {
  return held ? [...sliceRate(held, 'held out'), ...sliceRate(held.rest, 'the rest')] : [];
}

const targetTones = { met: 'green', unproven: 'yellow', missed: 'red' } as const;

export function unreviewed(
  { unreviewed: { target, byTag, byConfidence } }: AgentReport,
  full: boolean,
): Inline[] {
  const describe = ({ share, achieved, verdict }: Trusted, rule: Inline): Inline => {
    if (!achieved || !verdict) return spans`none ${rule} at a target of ${String(target)}`;
    const result = [
      spans`passed ${rateOf(achieved)}`,
      styled(targetTones[verdict], `target ${target} ${verdict}`),
    ];
    return grouped(result, ', ', spans`${rateText(share)} of work ${rule}`);
  };
  const chosen = few(byTag?.tags.map(name) ?? [], full);
  const anyOf = chosen.length > 1 ? [joined(chosen.slice(0, -1), ', '), ...chosen.slice(-1)] : chosen;
  const threshold = byConfidence?.threshold ?? null;
  return [
    byTag ? describe(byTag, chosen.length > 0 ? spans`tagged ${joined(anyOf, ' or ')}` : 'by tag') : [],
    byConfidence
      ? describe(
          byConfidence,
          threshold === null ? 'by confidence' : `at confidence ≥ ${rateText(threshold)}`,
        )
      : [],
  ].flat();
}
