import { figure } from '../core/text.ts';
import type { CheckRates } from '../measure/checks.ts';
import { rateText } from '../measure/interval.ts';
import type { AgentReport } from './agent-report.ts';
import { packed } from './layout.ts';
import { type Column, few, name } from './text-items.ts';

/** The record of a check that failed, from its verb, how often, and its lowest pass^k. */
type Wording = (verb: string, times: string, lowest: string) => string;

const bare: Wording = (verb, times) => `${verb} ${times}`;
const longest: Wording = (verb, times, lowest) => `${verb} ${times}, lowest ${lowest}`;
const shortest: Wording = (_verb, _times, lowest) => lowest;
const wordings: Wording[] = [
  longest,
  (verb, times, lowest) => `${verb} ${times}, ${lowest}`,
  (_verb, times, lowest) => `${times}, ${lowest}`,
];

/** Unless in full, the words give way so that pass^k takes no more lines than the counts alone would. */
export function checks(agent: AgentReport, pen: Column): string[] {
  if (pen.full) return items(agent, pen, longest);
  const height = (wording: Wording): number => packed(items(agent, pen, wording), pen.width, ' · ').length;
  return items(agent, pen, wordings.find((wording) => height(wording) <= height(bare)) ?? shortest);
}

/** Those that always passed are named too: beside others that failed, they are checks that would have missed it. */
function items(agent: AgentReport, pen: Column, wording: Wording): string[] {
  const isClear = ({ passed, graded }: CheckRates): boolean => passed === graded;
  const record = (check: CheckRates): string => {
    const { role, passed, graded, cells } = check;
    if (isClear(check)) return role === 'never' ? 'never hit' : 'always passed';
    const values = cells.flatMap(({ passHat }) => passHat[pen.k]?.value ?? []);
    const [verb, times] = [role === 'never' ? 'hit' : 'failed', `${figure(graded - passed)}×`];
    if (values.length === 0) return bare(verb, times, '');
    return wording(verb, times, `pass^${pen.k} ${rateText(Math.min(...values))}`);
  };
  const describe = (check: CheckRates): string => {
    const mark = isClear(check) ? pen.green('✓') : pen.red('✗');
    return packed([`${mark} ${name(check.name)}`, pen.dim(record(check))], pen.width, ' ').join('\n  ');
  };
  return [
    ...few(agent.checks.filter((check) => !isClear(check)).map(describe), pen),
    ...few(agent.checks.filter(isClear).map(describe), pen),
  ];
}
