// Reads test logs under the names that SWE-bench's rows give to tests. Those names are whatever its own parser for each
// repository made of a log, so a name may be cut at a space, or have a path shortened.

import { stripVTControlCharacters } from 'node:util';

export type Status = 'passed' | 'failed' | 'skipped';

/** Each test that a log reports, in order. A later report of a test replaces an earlier one. */
type Reader = (lines: string[]) => [name: string, status: Status][];

const pytestStatuses: Record<string, Status> = {
  PASSED: 'passed',
  XFAIL: 'passed',
  SKIPPED: 'skipped',
  FAILED: 'failed',
  ERROR: 'failed',
};

/** The summary of `pytest -rA`, where a line is a status, a name, and perhaps ` - ` and a message. */
function pytestSummary(nameIn: (rest: string, status: string) => string): Reader {
  return (lines) =>
    lines.flatMap((line) => {
      const [, word = '', rest = ''] = /^([A-Z]+)\s+(\S.*)/.exec(line) ?? [];
      const status = pytestStatuses[word];
      return status ? [[nameIn(rest, word), status]] : [];
    });
}

const firstWord = (text: string): string => text.split(/\s/, 1)[0] ?? '';

/** `pytest -v`, where the status follows the name. */
function pytestProgress(pattern: RegExp): Reader {
  return (lines) =>
    lines.flatMap((line) => {
      const [, name = '', word = ''] = pattern.exec(line) ?? [];
      const status = pytestStatuses[word];
      return status ? [[name, status]] : [];
    });
}

/** Reads line by line, so that the last report of a test is still the last. */
function either(...readers: Reader[]): Reader {
  return (lines) =>
    lines.flatMap((line) => readers.map((read) => read([line])).find(({ length }) => length) ?? []);
}

const plain = pytestSummary(firstWord);

/** A parameter that is an absolute path keeps only its last part. */
const withShortPaths = pytestSummary((rest) =>
  firstWord(rest).replace(/^([^[]*)\[\/(?!\/)(?:[^*]*\/)?([^*/]*)\][^\]]*$/, '$1[/$2]'),
);

const withSpaces = either(
  pytestSummary((rest, status) =>
    (status === 'FAILED' ? (rest.split(' - ', 1)[0] ?? '') : rest).trim().replace(/\s+/g, ' '),
  ),
  pytestProgress(/^\s*(\S.*?)\s+([A-Z]+)$/),
);

const matplotlib = pytestSummary((rest) =>
  firstWord(rest.replaceAll('MouseButton.LEFT', '1').replaceAll('MouseButton.RIGHT', '3')),
);

const seaborn = either(plain, pytestProgress(/^(\S+) (PASSED) /));

/** unittest's `name ... ok`. What a test prints comes between the two, and may push the `ok` to a later line. */
const django: Reader = (lines) => {
  let waiting: string | undefined;
  return lines.flatMap((whole): ReturnType<Reader> => {
    const line = whole.trim();
    const name = line.includes(' ... ') ? line.slice(0, line.indexOf(' ... ')) : undefined;
    waiting = name ?? waiting;
    const [, before, ending] = /^(.*) \.\.\. +(ok|OK|FAIL|ERROR|skipped\b.*)$/.exec(line) ?? [];
    if (before === undefined || ending === undefined) {
      if (line.endsWith('--version is equivalent to version')) return [[line, 'passed']];
      return waiting !== undefined && line.startsWith('ok') ? [[waiting, 'passed']] : [];
    }
    return [[before, /^ok$/i.test(ending) ? 'passed' : ending.startsWith('skipped') ? 'skipped' : 'failed']];
  });
};

const sympy: Reader = (lines) =>
  lines.flatMap((line) => {
    const [, name, mark] = /^\s*(test_\S*)(?: .*)? (ok|E|F)\s*$/.exec(line) ?? [];
    return name ? [[name, mark === 'ok' ? 'passed' : 'failed']] : [];
  });

const repositoriesOf: [Reader, string][] = [
  [plain, 'pytest astroid flask marshmallow pvlib pyvista sqlfluff xarray'],
  [withShortPaths, 'pytest_options pydicom pylint requests'],
  [withSpaces, 'pytest_v2 astropy scikit sphinx'],
  [matplotlib, 'matplotlib'],
  [seaborn, 'seaborn'],
  [django, 'django'],
  [sympy, 'sympy'],
];

/** By a row's `log_parser`. These are all of the Python repositories. */
const readers = new Map(
  repositoriesOf.flatMap(([reader, names]) => names.split(' ').map((name) => [`parse_log_${name}`, reader])),
);

export const logParsers = [...readers.keys()];

export function testStatuses(log: string, parser: string): Map<string, Status> {
  return new Map(readers.get(parser)?.(stripVTControlCharacters(log).split(/\r?\n/)));
}

/** Some rows name a test by only the start of its parameter. All the tests that start so must then agree. */
export function statusOf(name: string, statuses: ReadonlyMap<string, Status>): Status | undefined {
  const isCut = name.split('[').length > name.split(']').length;
  if (statuses.has(name) || !isCut) return statuses.get(name);
  const found = [...statuses].flatMap(([whole, status]) => (whole.startsWith(name) ? status : []));
  return new Set(found.map((status) => status === 'passed')).size === 1 ? found[0] : undefined;
}
