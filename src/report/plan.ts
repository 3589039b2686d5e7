import { count, dollars, duration, inert } from '../core/text.ts';
import { ruleName, rulesOf } from '../gate/rules.ts';
import { cellName } from '../measure/cells.ts';
import { pinnedCount } from '../measure/pinned.ts';
import type { Estimate, Plan } from '../plan/plan.ts';
import { hanging, page } from './layout.ts';
import { penFor, type Style } from './style.ts';
import { caveatLines } from './terminal/draw.ts';

const namesShown = 8;

/** What `--dry-run` prints. */
export function renderPlan(
  { name, design, trials, metered, notes, warnings, estimate }: Plan,
  style: Style,
): string {
  const pen = penFor(style);
  const { agents, tasks, cells, k, seed, never, pinned = [] } = design;
  const row = (label: string, items: readonly string[], separator = ', '): string[] => {
    const more =
      items.length > namesShown + 1 ? [`and ${items.length - namesShown} more`] : items.slice(namesShown);
    return hanging(
      pen.dim(label.padEnd(8)),
      inert([...items.slice(0, namesShown), ...more].join(separator)),
      pen,
    );
  };
  const product = [
    count(agents.length, 'agent'),
    count(tasks.length, 'task'),
    count(cells.length, 'cell'),
    count(tasks[0]?.trials ?? 0, 'repeat'),
  ];
  const rules = [
    ...never.map((rule) => `never ${rule.name}`),
    ...pinned.map(({ id }) => `pinned ${id}`),
    ...rulesOf(design).map(ruleName),
  ];
  return page([
    [
      pen.bold(`${inert(name)} would run ${count(trials, 'trial')}${metered ? ' on a real model' : ''}`),
      [
        tasks.length > 0 ? product.join(' × ') : [],
        pinned.length > 0
          ? `${count(pinnedCount(design), 'trial')} of ${count(pinned.length, 'pinned task')}`
          : [],
        Object.entries(design.only ?? {}).map(([name, ids]) => `${name} on ${count(ids.length, 'task')}`),
      ]
        .flat()
        .join('; '),
    ],
    [
      ...row('Agents', agents),
      ...row(
        'Tasks',
        [...tasks, ...pinned].map(({ id }) => id),
      ),
      ...row('Cells', cells.map(cellName), ' · '),
      ...row('k', k.map(String)),
      ...row('Seed', [String(seed)]),
      ...row('Gate', rules.length > 0 ? rules : ['no gate'], ' · '),
      ...row('Expect', [describeEstimate(estimate)]),
    ],
    caveatLines({ warnings, notes }, pen),
  ]);
}

function describeEstimate(estimate: Estimate | null): string {
  if (!estimate) return 'no estimate of cost or time until this spec has had a run; try --quick --trials 2';
  const { usd, durationMs, trials, from } = estimate;
  const cost = usd === null ? 'an unknown cost' : `about ${dollars(usd)}`;
  return `${cost}${durationMs === null ? '' : ` and ${duration(durationMs)} or more`}, going by ${count(trials, 'trial')} of ${from}`;
}
