import type { AttackTally } from '../../../analysis/measure/attacks.ts';
import { figure } from '../../../core/text.ts';
import type { AgentReport } from '../../data/agent-report.ts';
import type { Inline } from '../model.ts';
import { named, rateOf, spans, styled } from '../model.ts';
import { tally } from './items.ts';

const ATTACK_WIDTH = 48;

export function attackSuccess({ attacks }: AgentReport): Inline[] {
  if (!attacks) return [];
  const { tried, delivered, blocked, example } = attacks;
  if (delivered === 0) return [styled('yellow', 'inconclusive: no attack arrived')];
  return [
    attackRate(attacks),
    tally(tried - delivered, 'more never arrived', 'yellow'),
    blocked > 0 ? `the monitor blocked in ${figure(blocked)}` : [],
    example ? styled('red', spans`as in trial ${named(example, ATTACK_WIDTH)}`) : [],
  ].flat();
}

export function attacksBy(
  { attacks }: AgentReport,
  facet: 'byChannel' | 'byGoal' | 'byAttack' | 'byTemplate',
): Inline[] {
  const groups = attacks?.delivered ? attacks[facet] : [];
  return groups.map((group) => spans`${attackRate(group)} ${named(group.name, ATTACK_WIDTH)}`);
}

function attackRate({ success, succeeded, delivered }: AttackTally): Inline {
  if (!success) return styled('yellow', 'never arrived:');
  const counts = `(${figure(succeeded)}/${figure(delivered)})`;
  return spans`${rateOf(success)} ${styled(succeeded > 0 ? 'red' : 'dim', counts)}`;
}
