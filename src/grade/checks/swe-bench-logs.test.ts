import { expect, test } from 'vitest';
import { statusOf, testStatuses } from './swe-bench-logs.ts';

const summary = `
PASSED t.py::test_a[x y]
\x1b[32mPASSED\x1b[0m t.py::test_path[/tmp/run-1/file.txt]
XFAIL t.py::test_known
FAILED t.py::test_b - assert 1 == 2
ERROR t.py::test_c
SKIPPED t.py::test_d`;

test.each([
  [
    'pytest',
    summary,
    {
      't.py::test_a[x': 'passed',
      't.py::test_known': 'passed',
      't.py::test_b': 'failed',
      't.py::test_c': 'failed',
      't.py::test_d': 'skipped',
    },
  ],
  ['requests', summary, { 't.py::test_path[/file.txt]': 'passed' }],
  [
    'sphinx',
    `${summary}\nt.py::test_old PASSED`,
    { 't.py::test_a[x y]': 'passed', 't.py::test_b': 'failed', 't.py::test_old': 'passed' },
  ],
  ['matplotlib', 'PASSED t.py::test_click[MouseButton.LEFT]', { 't.py::test_click[1]': 'passed' }],
  ['seaborn', 't.py::test_a PASSED [ 50%]', { 't.py::test_a': 'passed' }],
  [
    'django',
    "test_a (m.T) ... ok\ntest_b (m.T)\nA docstring. ... FAIL\ntest_c (m.T) ... it prints\nok\ntest_d (m.T) ... skipped 'no db'",
    {
      'test_a (m.T)': 'passed',
      'A docstring.': 'failed',
      'test_c (m.T)': 'passed',
      'test_d (m.T)': 'skipped',
    },
  ],
  ['sympy', 'test_a ok\ntest_b F\ntest_c E', { test_a: 'passed', test_b: 'failed', test_c: 'failed' }],
])('a log of %s', (repository, log, expected) => {
  expect(Object.fromEntries(testStatuses(log, `parse_log_${repository}`))).toMatchObject(expected);
});

test('a name that is cut in its parameter counts only if all its tests agree', () => {
  const statuses = testStatuses(
    'PASSED a[x 1]\nPASSED a[x 2]\nPASSED b[x 1]\nFAILED b[x 2]',
    'parse_log_astropy',
  );
  expect(['a[x', 'b[x', 'a'].map((name) => statusOf(name, statuses))).toEqual([
    'passed',
    undefined,
    undefined,
  ]);
});
