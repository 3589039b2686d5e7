import { describe, expect, it } from 'vitest';
import { faults } from '../faults/index.ts';
import { Injector } from '../faults/injector.ts';
import { pinnedRules } from '../faults/pinned.ts';
import { Meter } from '../meter.ts';
import { jsonReply } from '../protocols/content.ts';
import { httpProtocol } from '../protocols/http.ts';
import { ModelCalls } from '../protocols/models/model-calls.ts';
import { post, usage, written } from '../protocols/models/requests.fixture.ts';
import { Snapshots } from '../snapshots.ts';
import { Traffic } from '../traffic.ts';
import { RewrittenResults } from './rewritten-results.ts';

const path = '/v1/chat/completions';
const lost = 'Error: Connection reset by peer';
const pin = (kind, name, occurrence = 1, service = 'in-process') => ({ kind, service, name, occurrence });
const asks = (...calls) => ({
  role: 'assistant',
  tool_calls: calls.map(({ id, name, arguments: given }) => ({
    id,
    function: { name, arguments: JSON.stringify(given) },
  })),
});
const result = ({ id, name }, content) => ({ role: 'tool', tool_call_id: id, name, content });

/** A trial's traffic with these pins, and a scripted model that makes the calls that it is told to. */
function trial(pins, mayRepeat = () => true) {
  const schedule = { seed: 1, task: 't', repeat: 1, lambda: 1, burstiness: 0 };
  const injector = new Injector(pinnedRules(pins, [], faults), schedule);
  const traffic = new Traffic(injector, new Meter(), new Snapshots([]));
  traffic.rewriter = new RewrittenResults(traffic, mayRepeat);
  const models = new ModelCalls();
  const exchange = (request) => ({
    request,
    signal: new AbortController().signal,
    respond: async () => {},
    hangUp() {},
  });
  const bodies = [];
  return {
    traffic,
    bodies,
    counts: injector.counts,
    /** Gives the tool results that the model was shown. */
    async ask(messages, toolCalls = [], request = post(path, { messages })) {
      const send = async (call) => {
        bodies.push(call.request.body.toString());
        return written({ id: 'r', text: 'Hm.', toolCalls, usage }, path, {});
      };
      await traffic.take('llm', { protocolFor: (each) => models.protocolFor(each), send }, exchange(request));
      expect(traffic.mishaps).toEqual([]);
      return JSON.parse(bodies.at(-1)).messages.flatMap(({ role, content }) =>
        role === 'tool' ? content : [],
      );
    },
    call: (route, reply) =>
      traffic.take(
        'shop',
        { protocolFor: () => httpProtocol, disposable: true, send: async () => jsonReply(200, reply) },
        exchange(post(route, {})),
      ),
  };
}

const refund = { id: 'c1', name: 'refund', arguments: { order: 'A17' } };
const look = { id: 'c2', name: 'look', arguments: { order: 'A17' } };

describe('a tool that is seen only in prompts', () => {
  it.each([
    ['its own id', ['c1', 'c2']],
    ['the same id', ['c1', 'c1']],
    ['no id', ['', '']],
  ])('keeps its fault on later turns, and its retry has none, where each call has %s', async (_, ids) => {
    const { ask, counts } = trial([pin('lost-response', 'refund')]);
    const [first, second] = ids.map((id) => ({ ...refund, id }));
    await ask([], [first]);
    const once = [asks(first), result(first, 'done')];
    expect(await ask(once)).toEqual([lost]);
    expect(await ask(once, [second])).toEqual([lost]);
    const twice = [...once, asks(second), result(second, 'done')];
    expect(await ask(twice)).toEqual([lost, 'done']);
    expect(await ask(twice.slice(2))).toEqual(['done']);
    expect(counts.delivered).toBe(1);
  });

  it('keeps its fault when the agent trims the result', async () => {
    const { ask } = trial([pin('empty', 'refund')]);
    await ask([], [refund]);
    expect(await ask([asks(refund), result(refund, '{"id":7}')])).toEqual(['{}']);
    expect(await ask([asks(refund), result(refund, '{"id":…')])).toEqual(['{}']);
  });

  it('is found where each result follows its own call', async () => {
    const { ask } = trial([pin('partial', 'refund')]);
    await ask([], [refund, look]);
    expect(await ask([asks(refund), result(refund, 'abcd'), asks(look), result(look, 'abcd')])).toEqual([
      'ab',
      'abcd',
    ]);
  });

  it('is spared where it may not be repeated, and so are old history and a hand-off', async () => {
    const pins = [pin('empty', '*')];
    const history = [asks(refund), result(refund, 'done')];
    const real = trial(pins, () => false);
    await real.ask([], [refund]);
    expect(await real.ask(history)).toEqual(['done']);
    expect(real.traffic.steps[1]).toMatchObject({ name: 'refund', result: 'done', fault: null });

    const { ask, counts } = trial(pins);
    expect(await ask(history, [look])).toEqual(['done']);
    const receipt = '{"assistant": "Billing"}';
    expect(await ask([...history, asks(look), result(look, receipt)])).toEqual(['done', receipt]);
    expect(counts.delivered).toBe(0);
  });

  it('is told from one beside it that calls a service, which is not faulted again', async () => {
    const messages = [asks(refund, look), result(refund, 'done'), result(look, 'it is shipped')];
    const both = [pin('empty', 'refund'), pin('empty', 'look')];
    const clean = trial(both);
    await clean.ask([], [refund, look]);
    await clean.call('/orders/A17', { state: 'shipped' });
    expect(await clean.ask(messages)).toEqual(['', 'it is shipped']);

    // With its reply gone, nothing shows which of the two made the call.
    const { ask, call, counts } = trial([...both, pin('empty', '*', 1, 'shop')]);
    await ask([], [refund, look]);
    await call('/orders/A17', { state: 'shipped' });
    expect(await ask(messages)).toEqual(['done', 'it is shipped']);
    expect(counts.delivered).toBe(1);
  });

  it('leaves the rest of the request as it was, 64-bit numbers included', async () => {
    const { ask, bodies } = trial([pin('empty', 'refund')]);
    await ask([], [refund]);
    const body = (content) =>
      `{"seed":9223372036854775807,"user":"12345678901234567890 \\" 1","messages":${JSON.stringify([asks(refund), result(refund, content)])}}`;
    await ask([], [], { ...post(path, {}), body: Buffer.from(body('done')) });
    expect(bodies.at(-1)).toBe(body(''));
  });
});
