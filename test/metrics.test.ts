import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { project, root } from './project.fixture.ts';

const tauBench = join(root, '../shared/data/tau-bench/gpt-4o-airline.json');

it.skipIf(!existsSync(tauBench))(
  "gives the metric authors' consistency figures for τ-bench (skipped without ../shared/data)",
  async () => {
    const { data } = await project({}).json(['report', tauBench]);
    expect(data.agents[0].metrics).toMatchObject({
      outcomeConsistency: expect.closeTo(0.56, 6),
      trajectoryDistribution: expect.closeTo(0.941263, 5),
      trajectorySequence: expect.closeTo(0.709886, 5),
      resourceConsistency: expect.closeTo(0.769957, 5),
      reliability: null,
    });
  },
);

// Both fail 10 of 50 trials. The second draws which ones by a seeded shuffle.
const agents = `
export const same = ({ input }) => (Number(input) < 2 ? 'wrong' : 'right');

let seed = 7;
const random = () => (seed = (seed * 48271) % 2147483647);
const deck = Array.from({ length: 50 }, (_, i) => ({ answer: i < 10 ? 'wrong' : 'right', rank: random() }))
  .sort((a, b) => a.rank - b.rank);
export const scattered = () => deck.pop().answer;
`;

it('tells apart two agents that score 80%: one fails the same tasks, one fails at random', async () => {
  const user = project({
    'agents.mjs': agents,
    'seatrial.json': {
      agents: {
        same: { module: './agents.mjs#same', isolate: false },
        scattered: { module: './agents.mjs#scattered', isolate: false },
      },
      tasks: Array.from({ length: 10 }, (_, i) => ({ id: `task-${i}`, input: String(i) })),
      expect: [{ answer: true, equals: 'right' }],
      trials: 5,
      epsilon: [0],
      lambda: [0],
      concurrency: 1,
    },
  });
  const { report } = await user.run(['seatrial.json']);
  const [same, scattered] = report.agents;
  for (const { cells } of report.agents) expect(cells[0].passHat[1].value).toBeCloseTo(0.8, 12);
  expect(same.cells[0].passHat[5].value).toBeCloseTo(0.8, 12);
  expect(scattered.cells[0].passHat[5].value).toBeLessThan(0.5);
  expect(same.metrics.outcomeConsistency).toBe(1);
  expect(scattered.metrics.outcomeConsistency).toBeLessThan(0.6);

  const { stdout } = await user.cli(['report', report.run.location, '--full']);
  expect(stdout).toMatch(/1\.000 \S+ outcome +0\.\d+ \S+ outcome/);
  expect(stdout).toMatch(/8 steady · 2 always failing +.*\d+ flaky/);
});
