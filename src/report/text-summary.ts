import type { AgentReport } from './agent-report.ts';
import { inChunks, oneLine, packed, table, widest } from './layout.ts';
import type { Report } from './report.ts';
import type { Pen } from './style.ts';
import type { Column } from './text-items.ts';
import { rows } from './text-rows.ts';

const NARROWEST_COLUMN = 29;

/** Everything beside the grid, with the agents side by side, as many to a table as fit. */
export function summaries({ agents, run, gate }: Report, pen: Pen, full: boolean): string[][] {
  const column = { ...pen, full, k: run.k.at(-1) ?? 1, decided: gate.stoppedEarly !== null };
  const room = pen.width - widest(rows.map(({ label }) => label));
  const across = Math.max(1, Math.floor(room / (NARROWEST_COLUMN + 2)));
  return inChunks(agents, across).map((group) => {
    const width = Math.floor(room / group.length) - 2;
    const names = ['', ...group.map(({ name }) => pen.bold(oneLine(name, width)))];
    return table([...(agents.length > 1 ? [names] : []), ...body(group, { ...column, width })]);
  });
}

function body(agents: readonly AgentReport[], pen: Column): string[][] {
  return rows.flatMap(({ label, items }) => {
    const columns = agents.map((agent) => packed(items(agent, pen), pen.width, pen.dim(' · ')));
    const height = Math.max(...columns.map(({ length }) => length));
    return Array.from({ length: height }, (_, line) => [
      line === 0 ? pen.bold(label) : '',
      ...columns.map((column) => column[line] ?? (line === 0 ? pen.dim('–') : '')),
    ]);
  });
}
