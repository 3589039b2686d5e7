import { groupBy } from '../../analysis/measure/grouping.ts';
import { clipped, count } from '../../core/text.ts';
import type { Trial } from '../../core/trial.ts';
import { showCommand } from '../commands.ts';
import type { ProbeResult, ProbeTable } from './table.ts';

/** Something that a probe set out to try and has no answer for. */
export interface ProbeGap {
  cause: keyof typeof taskGaps | keyof typeof cellGaps | 'diagnostic';
  /** A sentence. */
  message: string;
  /** Shows an example. */
  command: string | null;
}

const LONGEST_REASON = 160;

const taskGaps = {
  'never-passed': 'had no passing trial to fork',
  errored: 'had only errored trials',
  'no-call': 'made no call that a fault applies to',
  untried: 'never ran',
};

const cellGaps = {
  errored: 'had only errored trials',
  'not-fired': 'never fired',
  unclear: 'could be neither blamed for a failure nor cleared of it',
  untried: 'went untried',
};

export function gapsIn(
  tables: readonly ProbeTable[],
  trials: readonly Trial[],
  location: string,
): ProbeGap[] {
  const several = new Set(tables.map(({ agent }) => agent)).size > 1;
  const whose = ({ agent, task }: ProbeTable): string => `task ${task}${several ? ` of ${agent}` : ''}`;
  const gap = (cause: ProbeGap['cause'], text: string, id: string | null): ProbeGap => {
    const saysWhy = cause === 'errored' || cause === 'never-passed';
    const reason = saysWhy ? trials.find((trial) => trial.id === id)?.reason?.split('\n', 1)[0] : undefined;
    return {
      cause,
      message: `${text}${reason ? `: ${clipped(reason, LONGEST_REASON)}` : '.'}`,
      command: id && showCommand(location, id),
    };
  };

  const unprobed = [...groupBy(tables, ({ status }) => status)].flatMap(([status, [first, ...others]]) => {
    if (status === 'probed' || !first) return [];
    const text =
      others.length > 0
        ? `${count(others.length + 1, 'task')} ${taskGaps[status]}, such as ${whose(first)}`
        : `The ${whose(first)} ${taskGaps[status]}`;
    return gap(status, text, first.trial);
  });
  const cells = tables.flatMap((table) =>
    table.rows.flatMap((row) => row.cells.map((cell) => ({ table, row, ...cell }))),
  );
  const unsettled = [...groupBy(cells, ({ result }) => result)].flatMap(([result, [first, ...others]]) => {
    if (!isGap(result) || !first) return [];
    const example = `${first.fault} on ${first.row.name} in ${whose(first.table)}`;
    return gap(
      result,
      `${count(others.length + 1, 'fault')} ${cellGaps[result]}, ${others.length > 0 ? 'such as' : 'namely'} ${example}`,
      first.trial,
    );
  });
  const unmoved = [...groupBy(cells, ({ table }) => table)]
    .filter(([, own]) => own.every(({ result }) => result === 'no-effect'))
    .map(([table]) => gap('not-fired', `No fault changed anything in ${whose(table)}`, table.trial));
  return [...unprobed, ...unsettled, ...unmoved];
}

function isGap(result: ProbeResult): result is keyof typeof cellGaps {
  return result in cellGaps;
}
