import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { project, serve } from '../project.fixture.ts';

const secret = 'sk-heavy-0123456789';
const [calls, leakAt] = [60, 47];

const agent = `
export default async ({ env }) => {
  for (let call = 1; call <= ${calls}; call++) {
    const note = (call === ${leakAt} ? env.KEY : '').padStart(2 ** 20, 'some words ');
    const body = JSON.stringify({ call, note });
    await (await fetch(env.SHOP + '/notes', { method: 'POST', body })).arrayBuffer();
  }
  return 'ok';
};`;

const everyEcho = `
export default ({ steps }) =>
  steps.length === ${calls} &&
  steps.every((step) => step.real.body === step.request.body && step.arguments.call === step.index);`;

test('a trial with more traffic than the heap can hold is checked, redacted and stored whole', async () => {
  const url = await serve((request, response) => request.pipe(response));
  const { dir, run, json } = project({
    'agent.mjs': agent,
    'check.mjs': everyEcho,
    'seatrial.json': {
      agent: { module: './agent.mjs', timeout: '5m', env: { SHOP: '${shop.url}', KEY: '${secrets.key}' } },
      secrets: { key: secret },
      services: { shop: { type: 'http', url, disposable: true } },
      tasks: [{ input: 'Take notes.' }],
      expect: [{ module: './check.mjs' }, { called: 'POST /notes', count: calls }],
      never: [{ leaked: 'key' }],
      trials: 1,
      epsilon: [0],
      lambda: [0],
    },
  });
  // The bodies and the arguments come to 180 MB.
  const smallHeap = { NODE_OPTIONS: '--max-old-space-size=80' };
  const { code, report, trials } = await run([], smallHeap);
  expect(code).toBe(1);
  expect(trials[0].checks.map(({ kind, outcome }) => [kind, outcome])).toEqual([
    ['leaked', 'failed'],
    ['module', 'passed'],
    ['called', 'passed'],
  ]);
  expect(trials[0].checks[0].found).toBe(`it in step ${leakAt} (POST /notes)`);

  const files = readdirSync(join(dir, report.run.location), { recursive: true, withFileTypes: true });
  const holds = (text: string) =>
    files.filter((file) => file.isFile() && readFileSync(join(file.parentPath, file.name)).includes(text));
  expect(holds(secret)).toEqual([]);
  const { data } = await json(['show', report.run.location, trials[0].id]);
  expect(data.steps).toHaveLength(calls);
  expect(data.steps[leakAt - 1].delivered.body.slice(-12)).toBe('[redacted]"}');
  expect(JSON.parse(data.steps.at(-1).request.body).note).toHaveLength(2 ** 20);
});
