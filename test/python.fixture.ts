import { project, small } from './project.fixture.ts';

/** Python source, written at the indentation of the test. */
export function py(strings, ...values) {
  const text = String.raw(strings, ...values).replace(/^\n/, '');
  const indent = /^ */.exec(text)[0];
  return text
    .replaceAll(new RegExp(`^${indent}`, 'gm'), '')
    .trimEnd()
    .concat('\n');
}

/** A project whose agent is `agent.py#run`. Its trials run one after another, so they share a template. */
export function pythonProject(files, { agent = {}, ...spec } = {}) {
  return project({
    ...files,
    'seatrial.yaml': {
      ...small,
      trials: 3,
      concurrency: 1,
      ...(!spec.agents && { agent: { module: './agent.py#run', ...agent } }),
      tasks: [{ id: 'one', input: 'hello', expect: [{ answer: true, matches: '.' }] }],
      ...spec,
    },
  });
}

/** The answers of a run in which every trial passed, read as JSON. */
export function answersOf({ trials }) {
  const other = trials.find(({ outcome }) => outcome !== 'passed');
  if (other) throw new Error(`a trial ${other.outcome}: ${other.reason}\n${other.stderr}`);
  return trials.map(({ answer }) => JSON.parse(answer));
}

export const distinct = (rows, key) => new Set(rows.map((row) => row[key])).size;
