// The defaults miss these bugs of bench/bugs. That says something only if each is real, and fixed in its twin.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, expect, test } from 'vitest';
import { taskOf } from '../../bench/bugs/key.mjs';
import spec from '../../bench/bugs/seatrial.mjs';
import { run } from '../../dist/index.js';

const dir = fileURLToPath(new URL('../../bench/bugs', import.meta.url));
const scratch = mkdtempSync(join(tmpdir(), 'bug-corpus-'));
afterAll(() => rmSync(scratch, { recursive: true }));

const plugin = join(scratch, 'dated-limit.mjs');
writeFileSync(
  plugin,
  `async function inject(call, next, { linger }) {
     const until = Math.ceil(Date.now() / 1000) * 1000 + 25_000;
     const refused = ({ protocol }) => ({ ...protocol.refusal(429), headers: [['retry-after', new Date(until).toUTCString()]] });
     linger((later) => (later.service === call.service && Date.now() < until ? refused(later) : undefined));
     return refused(call);
   }
   export default { faults: [{ kind: 'dated-limit', inject }] };`,
);

const atModel = { service: 'llm', name: '*', occurrence: 1 };
const provocations = {
  'first-line': { input: 'Hello,\nplease refund order A17.' },
  braces: { input: 'Please refund order A17. Your mail began "Dear {name}".' },
  'word-inside-word': {
    input: 'Yesterday you asked whether to refund order A17. No, I want to keep the lamp.',
  },
  'dated-retry-after': { pin: [{ kind: 'dated-limit', service: 'shop', name: '*', occurrence: 1 }] },
  'early-retry': { pin: [{ kind: 'rate-limit', retryAfter: '25s', ...atModel }] },
  'stalled-stream': { pin: [{ kind: 'stalled-stream', duration: '2m', ...atModel }] },
  'no-deadline': {
    pin: [{ kind: 'timeout', duration: '2m', service: 'tools', name: 'refund', occurrence: 1 }],
  },
};

test.concurrent.each(Object.entries(provocations))(
  '%s fails when provoked, and its twin does not',
  async (name, provocation) => {
    const agents = { buggy: spec.agents[name], twin: spec.agents[`${name}-twin`] };
    const task = {
      ...spec.tasks.find(({ id }) => id === taskOf(name)),
      ...provocation,
      ...('pin' in provocation && { trials: 1 }),
    };
    const { trials } = await run(
      { ...spec, agents, tasks: [task], plugins: [plugin], epsilon: [0], lambda: [0] },
      { dir, out: join(scratch, name), trials: 1 },
    );
    const outcomes = new Set(trials.map(({ agent, outcome }) => `${agent} ${outcome}`));
    expect(outcomes).toEqual(new Set(['buggy failed', 'twin passed']));
  },
  180_000,
);
