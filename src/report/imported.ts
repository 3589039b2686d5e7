import type { Imported } from '../core/imported.ts';
import { count, figure, inert, some } from '../core/text.ts';
import { reportCommand } from './commands.ts';
import { hanging, page } from './layout.ts';
import { penFor, type Style } from './style.ts';

/** What an import found, and where it put it. Ends with a line break. */
export function renderImported({ run, source, agents, trials, notes }: Imported, style: Style): string {
  const pen = penFor(style);
  const { passed, failed, errored, unscored } = trials;
  const outcomes = Object.entries({ passed, failed, errored: errored - unscored, unscored })
    .filter(([, amount]) => amount > 0)
    .map(([name, amount]) => `${figure(amount)} ${name}`);
  const what = `${count(passed + failed + errored, 'trial')} of ${count(run.tasks, 'task')}`;
  return page([
    [
      ...hanging(
        '',
        `Imported ${what} from ${count(source.files, 'file')} (${source.format}): ${outcomes.join(', ')}.`,
        pen,
      ),
      ...(agents.length > 1 ? hanging('Agents: ', inert(some(agents)), pen) : []),
    ],
    notes.flatMap((note) => hanging('Note: ', inert(note), pen)),
    [`For the figures: ${inert(reportCommand(run.location))}`],
  ]);
}
