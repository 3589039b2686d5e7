import { expect, it } from 'vitest';
import { madeUpRun } from '../../analysis/measure/run.fixture.ts';
import { blankStep, type Step } from '../../core/step.ts';
import { errorMessage } from '../../gateway/protocols/postgres/messages.ts';
import { renderTrial } from '../../present/terminal/trial.ts';
import { show } from './browse.ts';

const reply = (status: number, body: string, complete = true) => ({ status, body, headers: [], complete });
const answer = '{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"refunded"}]}}';

/** What `show` says that the agent got from a faulted call to a service of this type. */
async function got(type: string, fields: Partial<Step>, name = 'shop') {
  const run = madeUpRun({});
  Object.assign(run.header.source, { spec: { services: { [name]: { type } } } });
  const request = { method: 'POST', path: '/mcp', headers: [], body: '{"jsonrpc":"2.0"}' };
  const call = { index: 1, occurrence: 1, kind: 'tool', service: name, name: 'refund', request };
  run.steps = async () => [{ ...blankStep, ...call, fault: 'some', ...fields }];
  const text = renderTrial(await show(run, run.trials[0].id), { colour: false, width: 200 });
  return /agent got +(.*)/.exec(text)?.[1];
}

it("takes a step's protocol from its service's type, whatever its bytes look like", async () => {
  expect(await got('mcp', {})).toBe('error -32000 over stdio, or a dropped connection over HTTP');
  expect(await got('http', {})).toBe('a dropped connection');
  expect(await got('http', { delivered: reply(200, answer) })).toBe(`200 ${answer}`);
});

it.each([
  [reply(200, answer.replace('refunded', '{}')), '{}'],
  [
    reply(200, answer.slice(0, 40), false),
    'error -32000 over stdio, or part of the reply and a dropped connection over HTTP',
  ],
  [reply(200, answer.slice(0, 40)), 'error -32603 over stdio, or a reply that does not parse over HTTP'],
  [reply(502, 'no gateway'), 'error -32603 over stdio, or 502 no gateway over HTTP'],
])('says what an MCP client makes of a changed reply (%#)', async (delivered, words) => {
  expect(await got('mcp', { real: reply(200, answer), delivered })).toBe(words);
});

const shutDown = reply(503, errorMessage('FATAL', '57P01', 'terminating').toString(), false);

it("puts a database's refusal in words", async () => {
  expect(await got('redis', { delivered: reply(503, '-LOADING wait\r\n') })).toBe('(error) LOADING wait');
  expect(await got('postgres', { delivered: shutDown })).toBe(
    'FATAL 57P01: terminating, then a closed connection',
  );
  expect(await got('postgres', { delivered: reply(500, 'E\0\0') })).toBe('(3 bytes, not text)');
});

it('knows PostgreSQL in a record from which the password "postgres" was taken', async () => {
  const step = { service: '[redacted]', delivered: shutDown };
  expect(await got('[redacted]', step, 'postgres')).toMatch(/^FATAL 57P01/);
});
