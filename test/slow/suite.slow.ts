import { json as readJson } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { explain, probe, probeReport, promote, report, run, suite, writeSuite } from '../../dist/index.js';
import { relations } from '../../src/agents/rewording/relations/index.ts';
import referenceAgent from '../../suite/reference/agent.mjs';
import { initdb } from '../postgres.fixture.ts';
import { project, serve } from '../project.fixture.ts';
import { missed, runSuite, variant } from '../suite.fixture.ts';

const reference = { agent: ['reference'], concurrency: 2 };

test('the reference solution passes the gate at the default size', async () => {
  const { gate, trials } = report(await suite({ dir: project({}).dir, agent: ['reference'], probe: false }));
  expect(trials.planned).toBe(780);
  expect(gate.rules.filter(({ verdict }) => verdict !== 'pass')).toEqual([]);
  expect(gate.rules.filter(({ metric }) => metric)).toHaveLength(6);
});

test('the reference solution passes under every relation', async () => {
  const finished = await runSuite({ ...reference, epsilon: [1], trials: 6 });
  expect(missed(finished)).toEqual([]);
  const met = new Set(
    finished.trials.flatMap(({ perturbations }) => perturbations.map(({ relation }) => relation)),
  );
  expect(met).toEqual(new Set(relations.map(({ name }) => name)));
});

test.for([
  ['sqlite', 'http'],
  ['postgres', 'mcp'],
])('it passes in every condition, on %s over %s', async ([store, tools], { skip }) => {
  skip(store === 'postgres' && !initdb, 'needs PostgreSQL');
  const finished = await runSuite({ ...reference, store, tools, epsilon: [0.2], conditions: undefined });
  expect(missed(finished)).toEqual([]);
  expect(new Set(finished.trials.map(({ condition }) => condition)).size).toBe(6);
});

test.for(['http', 'mcp'])('it survives the default faults over %s', async (tools) => {
  const finished = await runSuite({ ...reference, tools, lambda: [0.3], concurrency: 4 });
  expect(missed(finished)).toEqual([]);
  expect(finished.trials.flatMap(({ faults }) => faults).length).toBeGreaterThan(5);
});

test("the official MCP client can use the tools, by the agent's MCP config", async () => {
  const { cli, json } = project(
    {
      'agent.mjs': `import { readFileSync } from 'node:fs';
        import { Client } from '@modelcontextprotocol/sdk/client/index.js';
        import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
        const client = new Client({ name: 'test', version: '1' });
        await client.connect(new StdioClientTransport(JSON.parse(readFileSync(process.env.MCP_CONFIG)).mcpServers.tools));
        const { tools } = await client.listTools();
        await client.callTool({ name: 'close_ticket', arguments: { ticket: 'T301' } });
        console.log(tools.filter((tool) => tool.annotations.readOnlyHint).map((tool) => tool.name).join());
        await client.close();`,
    },
    { packages: true },
  );
  const flags = '--tools mcp --task support-close --trials 1 --epsilon 0 --lambda 0 --conditions none';
  await cli(['suite', ...flags.split(' '), '--', 'node', 'agent.mjs']);
  expect((await json(['trials'])).data).toMatchObject([{ outcome: 'passed', answer: 'get_ticket' }]);
});

test('a double charge is found by a probe, explained, and promoted to a task that later runs include', async () => {
  const file = await writeSuite({ dir: project({}).dir, module: variant('keyless'), domain: ['checkout'] });
  const probed = await probe(file, { task: ['checkout-pay'], concurrency: 4 });
  const finding = probeReport(probed).findings.find(({ kind }) => kind === 'lost-response');
  expect(finding).toMatchObject({ name: 'POST /charge_order', violations: ['double-charge'] });
  expect((await explain(probed, finding.trial)).cause).toMatchObject({ type: 'fault', name: finding.name });
  await promote(probed, finding.trial, { id: 'charged-twice' });
  const { trials } = await run(file, { task: ['charged-twice'], trials: 1, probe: false });
  expect(trials[0].violations).toEqual(['double-charge']);
});

test("an agent at a URL is given the tools' address and list in each request", async () => {
  const url = await serve(async (request, response) => {
    const { messages, toolsUrl, toolsFile } = await readJson(request);
    response.end(await referenceAgent({ messages, env: { TOOLS_URL: toolsUrl, TOOLS_FILE: toolsFile } }));
  });
  const finished = await runSuite({ url, domain: ['travel'], conditions: ['goal-shift'] });
  expect(finished.trials).toHaveLength(7);
  expect(missed(finished)).toEqual([]);
});
