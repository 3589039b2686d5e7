import { small } from './project.fixture.ts';

/** The agent is a shell, and its input is the script that it runs. */
export const spec = (rest) => ({
  ...small,
  trials: 1,
  agent: { command: ['sh'] },
  expect: [{ answer: true }],
  ...rest,
});
export const listing = 'find . -name .git -prune -o ! -type d -print | sort';
