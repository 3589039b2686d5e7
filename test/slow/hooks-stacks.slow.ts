import { join } from 'node:path';
import { test } from 'vitest';
import { meetsContract } from '../hooks/contract.fixture.ts';
import { root } from '../project.fixture.ts';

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
  ['langgraph in Python', { file: 'langgraph_graph.py', packages: python }],
  [
    'langgraph in Python, with no event loop',
    { file: 'langgraph_graph.py', packages: python, args: ['sync'] },
  ],
  ['pydantic-ai', { file: 'pydantic_ai_agent.py', packages: python }],
  ['smolagents', { file: 'smolagents_agent.py', packages: example('smolagents', '.venv') }],
  ['crewai', { file: 'crewai_crew.py', packages: example('crewai', '.venv') }],
])('%s meets the contract', ([, agent]) => meetsContract(agent));
