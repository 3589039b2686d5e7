import { request } from 'node:http';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { view } from '../dist/index.js';
import { blankStep } from '../src/core/step.ts';
import { errorMessage } from '../src/gateway/protocols/postgres/messages.ts';
import { RunWriter } from '../src/record/writer.ts';

/** Writes a made-up run into a folder, with the steps that `stepsOf` gives each trial. */
export function stored(dir, name, { header, trials }, stepsOf = () => []) {
  const writer = RunWriter.create(join(dir, name), header);
  for (const trial of trials) {
    const steps = stepsOf(trial);
    writer.append({ trial: { ...trial, resources: { ...trial.resources, steps: steps.length } }, steps });
  }
  writer.close();
  return join(dir, name);
}

/** A viewer of one run, for the length of the test. `ask` sends a path and its headers exactly as given, with the token unless they have their own. */
export async function viewing(location) {
  const { url, close } = await view(location);
  onTestFinished(close);
  const { port, origin, searchParams, hash } = new URL(url);
  const authorization = `Bearer ${searchParams.get('token')}`;
  const ask = (path, { body, headers, ...options } = {}) =>
    new Promise((resolve, reject) => {
      request(
        { host: '127.0.0.1', port, path, headers: { authorization, ...headers }, ...options },
        async (response) => {
          const text = Buffer.concat(await response.toArray()).toString();
          resolve({
            status: response.statusCode,
            headers: response.headers,
            text,
            json: () => JSON.parse(text),
          });
        },
      )
        .on('error', reject)
        .end(body);
    });
  return {
    url,
    origin,
    port,
    ask,
    token: searchParams.get('token'),
    api: `/api/runs/${hash.split('/').at(-1)}`,
  };
}

const reply = (body, status = 200) => ({ status, headers: [], body, complete: true });
const toolSaid = (text) => reply(JSON.stringify({ jsonrpc: '2.0', id: 1, result: { content: [{ text }] } }));
const overSocket = { method: 'Q', path: '', headers: [], body: '' };
const update = {
  service: 'db',
  name: 'UPDATE accounts',
  arguments: { sql: 'update accounts set owner = $1', parameters: ['Ann'] },
  request: overSocket,
  real: reply('C\0\0\0\rUPDATE 1\0Z\0\0\0\x05I'),
  result: 'UPDATE 1',
};
const pay = {
  service: 'till',
  name: 'pay',
  request: { method: 'POST', path: '/mcp', headers: [], body: '{"jsonrpc":"2.0"}' },
  real: toolSaid('paid'),
  result: 'paid',
};

/** Calls to PostgreSQL, Redis and an MCP server as they are recorded: whole, refused, changed and lost. */
const wireSteps = [
  { ...update, delivered: update.real },
  { ...update, fault: 'lost-response' },
  {
    ...update,
    ...{ fault: 'server-error', reached: false, real: null, result: undefined },
    delivered: reply(errorMessage('ERROR', '53200', 'out of memory').toString(), 500),
  },
  {
    ...{ service: 'cache', name: 'SET', arguments: { key: 'a', args: ['a', 'b c'] }, request: overSocket },
    ...{ fault: 'outage', reached: false, delivered: reply('-LOADING wait\r\n', 503) },
  },
  { ...pay, delivered: pay.real },
  { ...pay, fault: 'stale', delivered: toolSaid('unpaid') },
  { ...pay, fault: 'lost-response' },
].map((step, i) => ({ ...blankStep, index: i + 1, kind: 'tool', occurrence: 1, reached: true, ...step }));

/** Writes a made-up run into a folder, with those calls in each trial and their services in its header. */
export function storedWithWires(dir, { header, trials }) {
  const services = { db: { type: 'postgres' }, cache: { type: 'redis' }, till: { type: 'mcp' } };
  const source = { type: 'spec', file: null, spec: { services }, overrides: {}, code: {} };
  return stored(dir, 'run', { header: { ...header, source }, trials }, () => wireSteps);
}
