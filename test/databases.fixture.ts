import { join } from 'node:path';
import { applyChanges } from '../src/analysis/measure/state.ts';
import { readState } from '../src/record/bodies.ts';
import { readRun } from '../src/record/reader.ts';
import { project, small } from './project.fixture.ts';

/** A task whose input names a scene of the scripted agent, or lists statements for it. */
export const task = (id, input: unknown = id, more = {}) => ({
  id,
  input: typeof input === 'string' ? input : JSON.stringify(input),
  expect: [{ answer: true }],
  ...more,
});

/** Each task's trial, with its parsed answer and its steps, read without starting the command line again. */
export async function byTask({ dir }, { report, trials }) {
  const run = await readRun(join(dir, report.run.location));
  const entries = trials.map(async (trial) => {
    const steps = await run.steps(trial);
    const tools = steps.filter(({ kind }) => kind === 'tool');
    const state = (step = steps.length) =>
      applyChanges(
        readState(run.location, trial.initialState.db),
        steps.slice(0, step).flatMap(({ changes }) => changes ?? []),
      );
    return [trial.task, { ...trial, steps, tools, state, answer: JSON.parse(trial.answer) }];
  });
  return Object.fromEntries(await Promise.all(entries));
}

/** A change in a few characters. */
export const brief = ({ target, action, before, after }) =>
  action ? `${action} ${target}` : `${target} ${JSON.stringify(before)} > ${JSON.stringify(after)}`;

/** Another service, which has the database's own address. Trials meet in it. */
const direct = `
  import pg from 'pg';
  const meeting = () => { const urls = []; let all; const met = new Promise((r) => (all = r));
    return async (url) => { if (urls.push(url) === 2) all(); await met; return urls.find((other) => other !== url); }; };
  const meetings = { '/other': meeting(), '/done': meeting() };
  export default ({ env }) => async (request) => {
    const { pathname } = new URL(request.url);
    if (pathname === '/write') {
      const db = new pg.Client(env.DB);
      await db.connect();
      await db.query('truncate orders').finally(() => db.end());
    }
    return new Response((await meetings[pathname]?.(env.DB)) ?? env.DB);
  };`;

/** A project that runs each task once, two at a time, on the service `db` and that other one. */
export function besideDirect(agent, db, tasks, files) {
  const services = {
    db,
    direct: { type: 'http', isolate: false, module: './direct.mjs', env: { DB: '${db.url}' } },
  };
  const env = { DIRECT: '${direct.url}' };
  const spec = { ...small, trials: 1, concurrency: 2, agent: { ...agent, env }, services, tasks };
  return project({ 'seatrial.yaml': spec, 'direct.mjs': direct, ...files }, { packages: true });
}
