import { expect, it } from 'vitest';
import { madeUpRun } from '../../analysis/measure/run.fixture.ts';
import { setupOf } from './setup.ts';

function conditions(source, agent) {
  const { header } = madeUpRun({ agents: ['a', 'b'] });
  const found = setupOf({ ...header, source: { ...header.source, ...source } }, agent);
  return Object.fromEntries(found.map(({ label, value }) => [label, value]));
}

it('claims a sandbox only for an agent that is known to have had one', () => {
  const spec = { agents: { a: { command: ['node'] }, b: { module: './b.mjs' } } };
  expect(conditions({ spec, confined: true }, 'a').Sandbox).toBe('bubblewrap');
  expect(conditions({ spec, confined: true }, 'b').Sandbox).toBe('bubblewrap');
  expect(conditions({ spec, confined: 'commands' }, 'b').Sandbox).toBe('none');
  const kept = { agents: { ...spec.agents, b: { module: './b.mjs', isolate: false } } };
  expect(conditions({ spec: kept, confined: true }).Sandbox).toBe('bubblewrap, for a only');
  expect(conditions({ spec, confined: false }, 'a').Sandbox).toBe('none');
  expect(conditions({ spec }, 'a').Sandbox).toBe('not recorded');
});

it('tells a script from a live model, of whose address it gives only the host', () => {
  const model = (llm) => conditions({ spec: { services: { llm: { type: 'model', ...llm } } } }).Model;
  expect(model({ script: './model.mjs' })).toBe('a script, not a real model');
  expect(model({ upstream: 'https://me:secret@llm.test/v1?key=secret' })).toBe('live, at llm.test');
});

it('does not guess at what an import leaves out', () => {
  const unknown = 'not recorded';
  expect(conditions({ type: 'import', format: 'tau-bench' })).toMatchObject({
    Model: unknown,
    Sandbox: unknown,
    Date: unknown,
  });
});
