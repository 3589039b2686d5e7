import { expect, it } from 'vitest';
import { errored, failed, madeUpRun, tasks } from '../../analysis/measure/run.fixture.ts';
import { viewCommand, withLocation, withoutLocation } from './commands.ts';
import { report } from './report.ts';

const run = madeUpRun({ tasks: tasks(1, 4) }, ({ repeat }) => [{}, failed, errored, null][repeat - 1]);

it.each(['run', "Ann's $& copy", '-run'])('gives the report that the run would have in %s', (location) => {
  const made = withLocation(report(withoutLocation(run)), location);
  expect([made.worst, made.causes[0], made.errors[0], made.unfinished].every(Boolean)).toBe(true);
  expect(made).toStrictEqual(report({ ...run, location }));
});

it('places a command or a path in a field that it has never heard of', () => {
  const advice = (location: string) => ({ more: [`${location} is large: try ${viewCommand(location)}.`] });
  expect(withLocation(advice(withoutLocation(run).location), 'a copy')).toEqual(advice('a copy'));
});
