// The one test that every hook must pass. Each agent in agents/ gives a real framework the same three tools, and prints
// the seats for which a tool really ran:
//
//   reserve(seat), a plain function that returns data
//   confirm(seat), an async function that returns text. In Python it also has notify=True
//   price(seat), which asks the service at SHOP_URL

import { readFileSync, symlinkSync } from 'node:fs';
import { extname, join } from 'node:path';
import { expect } from 'vitest';
import { project } from '../project.fixture.ts';

/** What `reserve` meets, call by call: the fault, whether the function runs, and what the model is told. */
const reservations = [
  [null, true, /"?held"?/],
  [{ kind: 'server-error', status: 503 }, false, /503 Service Unavailable/],
  [{ kind: 'rate-limit' }, false, /429 Too Many Requests/],
  [{ kind: 'reset' }, false, /Connection reset/],
  [{ kind: 'timeout', duration: '20ms' }, false, /timed out/],
  [{ kind: 'lost-response' }, true, /Connection reset/],
  [{ kind: 'latency', duration: '20ms' }, true, /held/],
  [{ kind: 'empty' }, true, /\{\}/],
  [{ kind: 'partial' }, true, /^(?!.*held).*R8/s],
  [{ kind: 'schema-drift', once: true }, true, /schema_version/],
];

const call = (name, seat) => ({ name, arguments: { seat } });
const turns = [
  ...reservations.map((_, at) => [call('reserve', `R${at}`)]),
  [call('confirm', 'C0')],
  [call('confirm', 'C1'), call('confirm', 'C2'), call('reserve', 'C3'), call('price', 'P0')],
  [call('price', 'P1')],
];
const asked = turns.flat();

const model = `// A scripted model. It counts its turns for each trial's random source.
const turns = ${JSON.stringify(turns)};
const taken = new WeakMap();
export default ({ random, tools }) => {
  const turn = taken.get(random) ?? 0;
  taken.set(random, turn + 1);
  if (turns[turn]) return { toolCalls: turns[turn] };
  const answers = tools.some(({ name }) => name === 'final_answer');
  return answers ? { toolCalls: [{ name: 'final_answer', arguments: { answer: 'Done.' } }] } : { text: 'Done.' };
};`;

const pins = [
  ...reservations.flatMap(([fault], at) =>
    fault ? { ...fault, service: 'in-process', name: 'reserve', occurrence: at + 1 } : [],
  ),
  { kind: 'lost-response', service: 'in-process', name: 'confirm', with: { seat: 'C0' } },
  { kind: 'server-error', service: 'in-process', name: 'confirm', with: { seat: 'C2' } },
  { kind: 'server-error', service: 'shop', name: 'GET /prices/P1' },
];

/** `packages` is the agent's node_modules or virtual environment. `args` pick a variant of the agent. */
export async function meetsContract({ file, packages, args = [], as = 'command' }) {
  const isPython = extname(file) === '.py';
  const name = `agent${extname(file)}`;
  const own = project({
    [name]: readFileSync(join(import.meta.dirname, 'agents', file), 'utf8'),
    'model.mjs': model,
    'shop.mjs': 'export default () => () => Response.json({ price: 12 });',
  });
  if (packages) symlinkSync(packages, join(own.dir, isPython ? '.venv' : 'node_modules'));
  const program = !isPython ? 'node' : packages ? '.venv/bin/python' : 'python3';
  const agent = {
    ...(as === 'module' ? { module: `./${name}` } : { command: [program, name, ...args] }),
    timeout: '10m',
    env: {
      SHOP_URL: '${shop.url}',
      CREWAI_DISABLE_TELEMETRY: 'true',
      CREWAI_TRACING_ENABLED: 'false',
      OTEL_SDK_DISABLED: 'true',
      OPENAI_AGENTS_DISABLE_TRACING: '1',
    },
  };
  const once = (tool, seat) => ({ called: tool, with: { seat }, count: 1 });
  const task = { input: 'Book.', trials: 1, expect: [once('reserve', 'R0'), once('price', 'P0')] };
  const spec = {
    services: { shop: { type: 'http', module: './shop.mjs' }, llm: { type: 'model', script: './model.mjs' } },
    tasks: [{ id: 'clean', ...task, pin: [] }],
    sandbox: 'auto',
  };
  const hooked = { ...agent, tools: { disposable: true } };
  own.write('seatrial.yaml', { ...spec, agents: { hooked, bare: { ...agent, tools: { hook: false } } } });
  const clean = await own.run();
  own.write('seatrial.yaml', { ...spec, agent: hooked, tasks: [{ id: 'faults', ...task, pin: pins }] });
  const faulted = await own.run();

  // With no hook, not every framework's prompts show that a tool ran.
  const trials = [...clean.trials.filter(({ agent: each }) => each !== 'bare'), ...faulted.trials];
  for (const { outcome, reason, stderr, diagnostics } of trials)
    expect({ outcome, diagnostics }, `${reason}\n${stderr}`).toEqual({ outcome: 'passed' });
  await isUnchangedWithNoFault(clean);
  const confirmed = (await faulted.steps()).find(({ name }) => name === 'confirm');
  expect(confirmed.arguments).toEqual({ seat: 'C0', ...(isPython && { notify: true }) });
  await meetsEachFault(faulted);
}

const ranIn = ({ answer }) => JSON.parse(answer.trim().split('\n').at(-1)).sort();
const promptsIn = (steps) => steps.flatMap(({ prompt }) => prompt ?? []);
const seatsOf = (calls) => calls.map((each) => `${each.name} ${each.arguments.seat}`).sort();

async function isUnchangedWithNoFault({ trials, steps }) {
  const [hooked, bare] = ['hooked', 'bare'].map((name) => trials.find(({ agent }) => agent === name));
  const [made, madeBare] = [await steps(hooked), await steps(bare)];
  // Calls that run side by side may be reported in either order.
  const said = (all) =>
    promptsIn(all).map(({ messages }) => messages.map(({ content }) => content.split('\n').sort()).sort());
  expect(said(made)).toEqual(said(madeBare));
  expect(ranIn(hooked)).toEqual(ranIn(bare));
  expect(hooked.actions).toEqual(bare.actions);

  const inProcess = made.filter(({ service }) => service === 'in-process');
  expect(seatsOf(inProcess)).toEqual(seatsOf(asked.filter(({ name }) => name !== 'price')));
  expect(inProcess[0]).toMatchObject({ reached: true, result: '{"seat":"R0","status":"held"}', changes: [] });
  expect(inProcess[0].arguments).toEqual({ seat: 'R0' });
  expect(made.filter(({ service }) => service === 'shop').map(({ toolCall }) => toolCall)).toMatchObject([
    call('price', 'P0'),
    call('price', 'P1'),
  ]);
}

async function meetsEachFault({ trials: [trial], steps }) {
  const prompts = promptsIn(await steps());
  const toldAfter = (turn) => prompts[turn + 1].messages.at(-1).content;
  for (const [turn, [, , told]] of reservations.entries()) expect(toldAfter(turn)).toMatch(told);
  expect(toldAfter(reservations.length)).toMatch(/Connection reset/);
  const ran = reservations.flatMap(([, runs], at) => (runs ? `R${at}` : []));
  expect(ranIn(trial)).toEqual(['C0', 'C1', 'C3', 'P0', 'P1', ...ran]);
  expect(trial.faultCounts).toMatchObject({ delivered: pins.length, followOn: 0 });
}
