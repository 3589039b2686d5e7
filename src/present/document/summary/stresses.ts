import { rateText } from '../../../analysis/measure/interval.ts';
import { flawWords } from '../../../core/flaws.ts';
import { count, figure } from '../../../core/text.ts';
import type { AgentReport } from '../../data/agent-report.ts';
import type { Inline } from '../model.ts';
import { dim, spans, styled } from '../model.ts';
import { dropText } from '../phrases.ts';
import { few, name } from './items.ts';

export function flawedReplies({ flaws }: AgentReport): Inline[] {
  return flaws.map(
    ({ flaw, replies, trials: met, failed }) =>
      spans`${figure(replies)} ${flawWords[flaw]} ${dim(`(${figure(failed)} of ${count(met, 'trial')} failed)`)}`,
  );
}

export function recovery({ recovery: kinds }: AgentReport, full: boolean): Inline[] {
  const hurt = kinds
    .filter(({ value }) => value < 1)
    .map(
      ({ kind, value, graded }) =>
        spans`${rateText(value)} after ${name(kind)} ${dim(`(n ${figure(graded)})`)}`,
    );
  return kinds.length > 0 && hurt.length === 0
    ? [styled('green', `survived ${count(kinds.length, 'kind')} of fault`)]
    : few(hurt, full);
}

export function relations(agent: AgentReport, full: boolean): Inline[] {
  const tried = agent.relations.filter(({ drop }) => drop !== null);
  const hurt = tried.flatMap(({ relation, drop, compared }) =>
    drop !== null && drop >= 0.0005
      ? spans`${dropText(drop)} with ${name(relation)} ${dim(`(n ${figure(compared)})`)}`
      : [],
  );
  return tried.length > 0 && hurt.length === 0
    ? [styled('green', `no drop from ${count(tried.length, 'relation')}`)]
    : few(hurt, full);
}
