import { existsSync } from 'node:fs';
import { messageOf } from '../../core/errors.ts';
import type { Run } from '../../core/run.ts';
import { count } from '../../core/text.ts';
import { loadDriver, using } from '../../env/services/sqlite/connection.ts';
import { spoolFile } from '../../record/layout.ts';
import { writerOf } from '../../record/lock.ts';

/**
 * A collector that is killed leaves traces that it acknowledged and did not score. Each then counts as a trial that has
 * yet to run, so that nothing passes without it. One that lives always has a few in hand, which are only noted.
 */
export async function withBacklog(run: Run): Promise<Run> {
  const { header, location } = run;
  const noted = (note: string, unscored = 0): Run => {
    const owed = Array.from({ length: unscored }, (_, at) => ({
      id: `waiting ${at + 1}`,
      tags: [],
      trials: 1,
    }));
    const design = { ...header.design, tasks: [...header.design.tasks, ...owed] };
    return { ...run, header: { ...header, design, notes: [...header.notes, note] } };
  };
  try {
    const waiting = await waitingIn(spoolFile(location));
    if (waiting === 0) return run;
    const traces = count(waiting, 'trace');
    return writerOf(location) === null
      ? noted(`The collector ended with ${traces} acknowledged and not scored. Start it again.`, waiting)
      : noted(`The figures leave out ${traces} that the collector has yet to score.`);
  } catch (error) {
    return noted(`Whether any trace awaits a score could not be read: ${messageOf(error)}.`);
  }
}

async function waitingIn(spool: string): Promise<number> {
  if (!existsSync(spool)) return 0;
  const query = 'select count(*) as waiting from traces where fresh > 0';
  const row = using((await loadDriver())(spool), (database) => database.prepare(query).get([]));
  return (row as { waiting: number }).waiting;
}
