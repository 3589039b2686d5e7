import { once } from 'node:events';
import { connect } from 'node:net';
import { createInterface } from 'node:readline';
import { expect, it, onTestFinished } from 'vitest';
import { faults } from '../faults/index.ts';
import { Injector } from '../faults/injector.ts';
import { faultRules, faultSettingSchema } from '../faults/mix.ts';
import { Listener } from '../listener.ts';
import { Meter } from '../meter.ts';
import { jsonReply } from '../protocols/content.ts';
import { httpProtocol } from '../protocols/http.ts';
import { Snapshots } from '../snapshots.ts';
import { Traffic } from '../traffic.ts';
import { HookedTools } from './hooked-tools.ts';

/** A trial in which every call meets this fault, if it can. */
async function trialWith(kind, policy = {}) {
  const settings = faults
    .filter((fault) => fault.kind === kind)
    .map((fault) => faultSettingSchema(fault).parse({ kind }));
  const schedule = { seed: 1, task: 'task', repeat: 1, lambda: 1, burstiness: 0 };
  const traffic = new Traffic(
    new Injector(faultRules(settings, faults), schedule),
    new Meter(),
    new Snapshots([]),
  );
  const usual = { hasServices: false, selfContained: [], isTargeted: () => false, mayRepeat: () => true };
  const tools = new HookedTools(traffic, { ...usual, ...policy });
  const listener = await Listener.open((socket) => tools.accept(socket));
  onTestFinished(() => listener.close());

  function hook() {
    const socket = connect(listener.port, '127.0.0.1').on('error', () => {});
    const lines = createInterface({ input: socket })[Symbol.asyncIterator]();
    async function ask(message) {
      socket.write(`${typeof message === 'string' ? message : JSON.stringify(message)}\n`);
      const { value } = await lines.next();
      return value && JSON.parse(value);
    }
    const call = (name, given = {}, parent = null) =>
      ask({ type: 'call', id: name, parent, name, arguments: given });
    const give = (content, format = 'json') => ask({ type: 'returned', format, content });
    return { socket, ask, call, give };
  }
  const request = (path) =>
    traffic.take(
      'shop',
      { protocolFor: () => httpProtocol, disposable: true, send: async () => jsonReply(200, { ok: true }) },
      {
        request: { method: 'GET', path, headers: [], body: Buffer.of() },
        signal: new AbortController().signal,
        respond: async () => {},
        hangUp() {},
      },
    );
  function end() {
    listener.release('stateful');
    return traffic.close(1000, new AbortController().signal);
  }
  return { hook, request, end, tools };
}

it.for([
  ['empty', '[1,2]', 'json', '[]'],
  ['empty', '7', 'json', 'null'],
  ['empty', 'Booked.', 'text', ''],
  ['partial', '[1,2,3,4]', 'json', '[1,2]'],
  ['partial', '😀😀', 'text', '😀'],
  ['malformed', '{"a":1}', 'json', '{"a\u001a'],
  ['empty', 'null', 'json', undefined],
  ['partial', '{"id":9007199254740993,"a":1}', 'json', undefined],
  ['schema-drift', '7', 'json', undefined],
  ['empty', '<Command>', 'opaque', undefined],
])('%s makes %j (%s) into %j', async ([kind, content, format, damaged]) => {
  const { hook, end } = await trialWith(kind);
  const { call, give } = hook();
  await call('book');
  expect(await give(content, format)).toMatchObject(
    damaged === undefined ? { type: 'keep' } : { content: damaged },
  );
  expect(await end()).toMatchObject([{ fault: damaged === undefined ? null : kind, result: content }]);
});

it('takes one call after another on a connection', async () => {
  const { hook, end } = await trialWith('reset');
  const { call } = hook();
  expect([await call('book'), await call('pay')]).toMatchObject([{ type: 'raise' }, { type: 'raise' }]);
  expect(await end()).toMatchObject([{ name: 'book' }, { name: 'pay' }]);
});

it('never hides what a tool raised', async () => {
  const { call, ask } = (await trialWith('lost-response')).hook();
  await call('book');
  expect(await ask({ type: 'raised', error: 'GraphInterrupt' })).toEqual({ type: 'keep' });
});

it('holds a tool back only once it is known to call no service', async () => {
  const { hook, tools } = await trialWith('reset', { hasServices: true });
  const first = hook();
  expect(await first.call('book')).toEqual({ type: 'run' });
  expect(await first.give('1')).toEqual({ type: 'keep' });
  expect(await hook().call('book')).toMatchObject({ type: 'raise', error: 'reset' });
  expect(tools.selfContained).toEqual(['book']);
});

it('gives a request to the one of two running tools that has its values', async () => {
  const { hook, request, end } = await trialWith('empty', { hasServices: true });
  const [price, book] = [hook(), hook()];
  await price.call('price', { seat: '9C' });
  await book.call('book', { seat: '4A' });
  await request('/prices/9C');
  expect([await price.give('[1]'), await book.give('[1]')]).toMatchObject([
    { type: 'keep' },
    { type: 'replace' },
  ]);
  expect(await end()).toMatchObject([
    { fault: 'empty', toolCall: { name: 'price' } },
    { fault: 'empty', name: 'book' },
  ]);
});

it.for([false, true])(
  'faults a tool or the tool inside it, and not both (services: %s)',
  async (hasServices) => {
    const { hook, end } = await trialWith('empty', { hasServices });
    const [outer, inner] = [hook(), hook()];
    await outer.call('outer');
    await inner.call('inner', {}, 'outer');
    await inner.give('[1]');
    await outer.give('[1]');
    expect((await end()).map(({ fault }) => fault).sort()).toEqual(['empty', null]);
  },
);

it.for([false, true])('records a tool that never returns (services: %s)', async (hasServices) => {
  const { hook, end } = await trialWith('lost-response', { hasServices });
  await hook().call('book');
  expect(await end()).toMatchObject([{ name: 'book', reached: true, real: null, fault: null }]);
});

it.for(['not JSON', '{"type":"call"}', '{"type":"raised","error":"x"}'])('hangs up on %s', async (line) => {
  const { hook, end } = await trialWith('reset');
  const { socket, ask } = hook();
  await Promise.all([ask(line), once(socket, 'close')]);
  expect(await end()).toEqual([]);
});
