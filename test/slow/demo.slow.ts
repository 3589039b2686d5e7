import { expect, test } from 'vitest';
import { project } from '../project.fixture.ts';

test('the demo catches the naive agent, whose replies all look fine, and exits 0', async () => {
  const { cli, json } = project({});
  const { code, stdout, stderr } = await cli(['demo', '-j', '4']);
  expect(code).toBe(0);
  expect(stdout).toMatch(/^FAIL/);
  expect(stdout).toContain('is a script');
  expect(stdout.trimEnd().split('\n').length).toBeLessThanOrEqual(40);
  expect(stderr).toContain('252/252 trials');
  expect(stdout + stderr).not.toContain('\u001b');

  const { agents, causes, probe } = (await json(['report'])).data;
  const [naive, careful] = agents;
  expect(naive.violations['double-refund']).toBeGreaterThan(0);
  expect(careful.trials).toMatchObject({ passed: 126 });
  expect(new Set(probe.findings.map(({ agent }) => agent))).toEqual(new Set(['naive']));
  expect(naive.metricNeeds).toEqual({});
  expect(causes.map(({ cause }) => cause).sort()).toEqual([
    'false-success',
    'rate-limit',
    'repeated-write',
    'respelt-reply',
  ]);

  const passHat = (k, epsilon, lambda) =>
    naive.cells.find((cell) => cell.epsilon === epsilon && cell.lambda === lambda).passHat[k].value;
  expect(passHat(5, 0, 0)).toBe(1);
  for (const [epsilon, lambda] of [
    [0.2, 0],
    [0, 0.2],
  ]) {
    expect(passHat(1, epsilon, lambda)).toBeLessThan(0.85);
    expect(passHat(5, epsilon, lambda)).toBeLessThan(passHat(1, epsilon, lambda) - 0.3);
  }

  const failed = (await json(['trials', '--failed'])).data;
  expect(failed).toHaveLength(naive.trials.failed);
  for (const { checks, faults, perturbations, respelt = 0 } of failed) {
    expect(checks.find(({ name }) => name === 'reply mentions the refund').outcome).toBe('passed');
    expect(faults.length + perturbations.length + respelt).toBeGreaterThan(0);
  }

  const [, ...command] = /seatrial (show) (\S+) (\S+)/.exec(stdout);
  const shown = await cli(command);
  expect(shown.stdout).toContain('lost-response');
  expect(shown.stdout).toContain('double-refund');
  expect((await cli(['report'], { FORCE_COLOR: '1' })).stdout).toContain('\u001b[');
  expect((await cli(['report'], { FORCE_COLOR: '1', NO_COLOR: '1' })).stdout).not.toContain('\u001b');
});
