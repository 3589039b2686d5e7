import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { meetsContract } from '../hooks/contract.fixture.ts';
import { project, root, small } from '../project.fixture.ts';

const example = (name, packages) => join(root, 'examples/stacks', name, packages);
const python = join(root, 'test/hooks/.venv');

const inNode = ['vercel-ai', 'openai-agents', 'langgraph'].flatMap((name) =>
  ['import', 'require'].map((loading) => [
    `${name} by ${loading}`,
    { file: `${name}.mjs`, packages: example(name, 'node_modules'), args: [loading] },
  ]),
);

test.for([
  ...inNode,
  [
    'vercel-ai 6 by require',
    { file: 'vercel-ai.mjs', packages: join(root, 'node_modules'), args: ['require'] },
  ],
  ['openai-agents in Python', { file: 'openai_agents_sdk.py', packages: python }],
  [
    'openai-agents 0.5 in Python',
    { file: 'openai_agents_sdk.py', packages: join(root, 'test/hooks/older/.venv') },
  ],
  ['openai-agents as a Python module', { file: 'openai_agents_sdk.py', packages: python, as: 'module' }],
  ['langgraph as a Python module', { file: 'langgraph_graph.py', packages: python, as: 'module' }],
  ['langgraph in Python', { file: 'langgraph_graph.py', packages: python }],
  [
    'langgraph in Python, with no event loop',
    { file: 'langgraph_graph.py', packages: python, args: ['sync'] },
  ],
  ['pydantic-ai', { file: 'pydantic_ai_agent.py', packages: python }],
  ['smolagents', { file: 'smolagents_agent.py', packages: example('smolagents', '.venv') }],
  ['crewai', { file: 'crewai_crew.py', packages: example('crewai', '.venv') }],
])('%s meets the contract', ([, agent]) => meetsContract(agent));

test("less usual tools keep what is not their data, and their framework's own handling", async () => {
  const use = [
    ...['paired', 'steering', 'by_hand'].map((match) => ({ kind: 'empty', match })),
    { kind: 'server-error', status: 503, match: 'handled' },
    { kind: 'timeout', duration: '10m', match: 'impatient' },
  ];
  const own = project({
    'agent.py': readFileSync(join(root, 'test/hooks/agents/other_forms.py'), 'utf8'),
    'seatrial.yaml': {
      ...small,
      agent: { command: ['.venv/bin/python', 'agent.py'], timeout: '5m', tools: { disposable: true } },
      tasks: [{ input: 'Go.', expect: [{ answer: true }] }],
      trials: 1,
      lambda: [1],
      faults: { use },
    },
  });
  symlinkSync(python, join(own.dir, '.venv'));
  const { trials, steps } = await own.run(['--no-probe']);
  expect(JSON.parse(trials[0].answer || '""'), trials[0].stderr).toEqual({
    paired: ['', { user: 'Ann', configured: true }],
    steering: 'next',
    handled: '503 Service Unavailable.',
    impatient: expect.stringContaining('timed out after 0.2'),
    by_hand: '',
  });
  expect((await steps()).map((step) => step.arguments)).toEqual([{ seat: '4A' }, {}, { seat: '4A' }, {}, {}]);
});
