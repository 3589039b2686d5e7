import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { agent, request, scratch, span, tool } from '../../ingest/importers/otel/spans.fixture.ts';
import { readRun } from '../../record/reader.ts';
import { collect } from './collect.ts';

export const refunds = {
  agent: { command: ['true'] },
  services: { db: { type: 'sqlite' } },
  tasks: [
    { id: 'small', input: 'Refund order A17', expect: [{ name: 'row', sql: 'select 1 from refunds' }] },
  ],
  expect: [{ name: 'says-so', answer: true, contains: 'Refunded' }],
  never: [{ name: 'wipes', called: 'wipe' }],
};

export const conversation = (trace, answer = 'Refunded', input = 'Refund order B2') => [
  span(1, agent(input, answer), { trace }),
  span(2, tool('refund', { order: 'B2' }), { trace }),
];

export const post = (url, body, headers = {}, path = '/v1/traces') =>
  fetch(url + path, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...headers },
    body: Array.isArray(body) ? JSON.stringify(request(body)) : body,
  });

/** A collector on a free port of loopback. `finish` stops it and gives the trials. */
export async function collecting(options = {}) {
  const out = options.out ?? join(scratch(), 'run');
  const collector = await collect({ spec: refunds, port: 0, settle: '10ms', ...options, out });
  onTestFinished(() => collector.stop());
  const trials = async () => (await readRun(out)).trials;
  return {
    ...collector,
    out,
    trials,
    send: (body, headers, path) => post(collector.url, body, headers, path),
    finish: () => collector.stop().then(trials),
  };
}

export function everythingIn(dir) {
  const files = readdirSync(dir, { recursive: true }).map((name) => join(dir, name));
  return files
    .filter((file) => statSync(file).isFile())
    .map((file) => readFileSync(file, 'latin1'))
    .join('\n');
}
