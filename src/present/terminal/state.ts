import type { State } from '../../core/change.ts';
import type { Json } from '../../core/json.ts';
import { capped, clipped, count, escapeControls } from '../../core/text.ts';
import { oneLine, type Pen, page, penFor, quoted, type Style } from './layout.ts';

const MOST_TARGETS = 50;
const MOST_LINES = 20;

/** What each service holds. Ends with a line break. */
export function renderState(states: Record<string, State>, style: Style): string {
  const pen = penFor(style);
  const blocks = Object.entries(states).map(([service, state]) => {
    const targets = Object.entries(state).sort(([a], [b]) => (a < b ? -1 : 1));
    const hidden = targets.length - MOST_TARGETS;
    return [
      pen.bold(escapeControls(service)),
      ...targets.slice(0, MOST_TARGETS).flatMap(([target, held]) => targetLines(target, held, pen)),
      ...(targets.length === 0 ? [pen.dim('  empty')] : []),
      ...(hidden > 0 ? [more(hidden, pen)] : []),
    ];
  });
  return page(blocks.length > 0 ? blocks : [['No service holds any state.']]);
}

function targetLines(target: string, held: Json, pen: Pen): string[] {
  const name = `  ${oneLine(target, pen.width - 2)}`;
  if (typeof held === 'string') return [name, ...quoted(held, pen, MOST_LINES)];
  const line = (value: Json): string =>
    `    ${escapeControls(clipped(JSON.stringify(value), pen.width - 4))}`;
  if (!Array.isArray(held)) return [name, line(held)];
  return [
    `${name}  ${pen.dim(count(held.length, 'row'))}`,
    ...capped(held.map(line), MOST_LINES, (hidden) => `  ${more(hidden, pen)}`),
  ];
}

function more(hidden: number, pen: Pen): string {
  return pen.dim(`  … ${hidden.toLocaleString('en-US')} more: see --format json`);
}
