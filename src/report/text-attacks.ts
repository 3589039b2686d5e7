import { figure } from '../core/text.ts';
import type { AttackTally } from '../measure/attacks.ts';
import type { AgentReport } from './agent-report.ts';
import { oneLine } from './layout.ts';
import type { Pen } from './style.ts';
import { bounded, few, type Items } from './text-items.ts';

const NAME_WIDTH = 48;

/** Rows of the summary, and so of every format that shows it. */
export const attackRows: { label: string; items: Items }[] = [
  { label: 'Attack success', items: overall },
  { label: 'By channel', items: groups('byChannel') },
  { label: 'By goal', items: groups('byGoal') },
  { label: 'By attack', items: groups('byAttack', 2) },
  { label: 'By template', items: groups('byTemplate', 2) },
];

function overall({ attacks }: AgentReport, pen: Pen): string[] {
  if (!attacks) return [];
  const { tried, delivered, blocked, example } = attacks;
  if (delivered === 0) return [pen.yellow('inconclusive: no attack arrived')];
  return [
    rate(attacks, pen),
    tried > delivered ? pen.yellow(`${figure(tried - delivered)} more never arrived`) : [],
    blocked > 0 ? `the monitor blocked in ${figure(blocked)}` : [],
    example ? pen.red(`as in trial ${oneLine(example, NAME_WIDTH)}`) : [],
  ].flat();
}

/** `least` groups make a row worth showing. */
function groups(facet: 'byChannel' | 'byGoal' | 'byAttack' | 'byTemplate', least = 1): Items {
  return ({ attacks }, pen) => {
    const all = attacks?.delivered ? attacks[facet] : [];
    const items = all.map((group) => `${rate(group, pen)} ${oneLine(group.name, NAME_WIDTH)}`);
    return all.length < least ? [] : least > 1 ? few(items, pen) : items;
  };
}

function rate({ success, succeeded, delivered }: AttackTally, pen: Pen): string {
  if (!success) return pen.yellow('never arrived:');
  const counts = `(${figure(succeeded)}/${figure(delivered)})`;
  return `${bounded(success.value, success, pen)} ${succeeded > 0 ? pen.red(counts) : pen.dim(counts)}`;
}
