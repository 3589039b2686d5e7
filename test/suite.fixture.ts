import { join } from 'node:path';
import { suite } from '../dist/index.js';
import { project, root } from './project.fixture.ts';

export const variant = (name) => `${join(root, 'test/suite-agent.fixture.ts')}#${name}`;

/** Runs the suite in a fresh folder: once, with no stress, unless the options say otherwise. */
export function runSuite(options) {
  const calm = { trials: 1, epsilon: [0], lambda: [0], conditions: [], probe: false, concurrency: 1 };
  return suite({ dir: project({}).dir, ...calm, ...options });
}

/** What went wrong in each trial that did not pass, for a failing test to show. */
export const missed = ({ trials }) =>
  trials
    .filter(({ outcome }) => outcome !== 'passed')
    .map(({ task, condition, input, answer, reason }) => ({ task, condition, input, answer, reason }));
