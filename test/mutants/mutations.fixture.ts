import { pick, type Random, seededRandom, shuffle } from '../../src/core/random.ts';
import type { Project, Reduced } from './examples.fixture.ts';

// A mutation is a slip in one place. These changes are not made, since each asks another valid question, and no tool
// could tell it from what the author meant:
// - another number, or another id: digits are never changed, nor is the one letter in front of them, but for its case;
// - an unrelated word, a key or an item left out, or an empty list;
// - "" as the exact value of a `never` rule or an attack's goal, as in "never refund with an empty order". The same
//   key with nothing after it is a slip, and is made;
// - a lone word between two \b that loses its first or last letter, since \bpending\b is meant to spare "spending";
// - other wording of prose, which is what stands under the keys below. Prose is still blanked, made a list, and
//   given slips in its placeholders.
const prose = /(^|\.)(input|say|shards|templates|judge|facts\.name)(\.\d+)?$/;

const exact = /(^never|\.succeeded)(\.\d+)?\.((equals|with)(\.|$)|contains\.)/;
const isPartOfWord = (text: string, other: string): boolean =>
  /^\\b\w+\\b$/.test(text) && other.startsWith('\\b') && text.slice(2, -2).includes(other.slice(2, -2));

export interface Variant extends Project {
  /** What was changed, and where. */
  label: string;
}

type Path = string[];
type Slip = (word: string, random: Random) => string;

const spliced = (text: string, at: number, length: number, put: string): string =>
  text.slice(0, at) + put + text.slice(at + length);

const atLetter =
  (edit: (word: string, at: number) => string): Slip =>
  (word, random) =>
    word.length < 2 ? word : edit(word, Math.floor(random() * word.length));

const wordSlips: Record<string, Slip> = {
  'a letter dropped': atLetter((word, at) => spliced(word, at, 1, '')),
  'a letter doubled': atLetter((word, at) => spliced(word, at, 0, word[at])),
  'two letters swapped': atLetter((word, at) => {
    const first = Math.min(at, word.length - 2);
    return spliced(word, first, 2, word[first + 1] + word[first]);
  }),
  'another case': (word) => (/[A-Z]/.test(word) ? word.toLowerCase() : word[0].toUpperCase() + word.slice(1)),
  'a plural': (word) => (word.length < 2 ? word : word.endsWith('s') ? word.slice(0, -1) : `${word}s`),
};

const isPath = (text: string): boolean => /^(\S+ )?[^\s]*\/\S*$/.test(text);

const textSlips: Record<string, (text: string) => string> = {
  'a hyphen for an underscore': (text) => text.replace(/[-_]/, (mark) => (mark === '_' ? '-' : '_')),
  'a base path': (text) => text.replace(/^([A-Z]+ )?\//, '$1/api/v1/'),
  'a trailing slash': (text) => (isPath(text) ? `${text}/` : text),
  'no leading slash': (text) => text.replace(/^([A-Z]+ )?\//, '$1'),
  'a leading slash': (text) => text.replace(/^(?=\w+\/)/, '/'),
  "the workspace's folder in front": (text) => text.replace(/^(?=\w+\/)/, 'repo/'),
};

/** One slip of each kind, each in a word that the seed picks. `words` finds those that may slip. */
function slipsIn(text: string, random: Random, words = /[A-Za-z]+/g) {
  const found = [...text.replaceAll('\\b', '  ').matchAll(words)];
  return Object.entries(wordSlips).flatMap(([kind, slip]): [string, string][] => {
    const word = pick(random, found);
    return word ? [[kind, spliced(text, word.index, word[0].length, slip(word[0], random))]] : [];
  });
}

function namesLike(text: string, random: Random): [kind: string, text: string][] {
  const marks = Object.entries(textSlips).map(([kind, slip]): [string, string] => [kind, slip(text)]);
  return [...slipsIn(text, random), ...marks].filter(([, other]) => !isPartOfWord(text, other));
}

function valuesLike(value: unknown, path: Path, random: Random): [kind: string, value: unknown][] {
  if (typeof value === 'object') return [['no value', null]];
  const any: [string, unknown][] = [
    ['no value', null],
    ...(exact.test(path.join('.')) ? [] : [['a blank', '']]),
    ['a list', [value]],
  ];
  if (typeof value !== 'string') return [...any, ['as text', String(value)]];
  if (prose.test(path.join('.'))) return [...any, ...slipsIn(value, random, /(?<=\{\{)\w+/g)];
  const isPattern = /^(matches|contains|called|wrote|match)$/.test(path.at(-1));
  return [...any, ...namesLike(value, random), ...(isPattern ? [['in slashes', `/${value}/`]] : [])];
}

function* placesIn(tree: unknown, path: Path = []): Generator<[Path, unknown]> {
  if (typeof tree !== 'object' || tree === null) return;
  for (const [key, value] of Object.entries(tree)) {
    yield [[...path, key], value];
    yield* placesIn(value, [...path, key]);
  }
}

/** A copy in which the entry at `path` is what `change` makes of it. */
function changed(tree, [key, ...rest]: Path, change: (key: string, value) => [string, unknown]) {
  const entries = Object.entries(tree).map(([own, value]) =>
    own !== key ? [own, value] : rest.length > 0 ? [own, changed(value, rest, change)] : change(own, value),
  );
  return Array.isArray(tree) ? entries.map(([, value]) => value) : Object.fromEntries(entries);
}

function mutantsAt({ spec, files }: Project, path: Path, value: unknown, random: Random): Variant[] {
  const key = path.at(-1);
  const mutant = (what: string, entry: [string, unknown]): Variant => ({
    label: `${path.join('.')}: ${what}`,
    spec: changed(spec, path, () => entry),
    files,
  });
  return [
    ...(/^\d+$/.test(key) ? [] : namesLike(key, random))
      .filter(([, other]) => other !== key)
      .map(([kind, other]) => mutant(`the key ${other} (${kind})`, [other, value])),
    ...valuesLike(value, path, random)
      .filter(([, other]) => other !== value)
      .map(([kind, other]) => mutant(`${JSON.stringify(other)} (${kind})`, [key, other])),
  ];
}

/** Each file that a value names, itself or by its folder: missing, emptied, and if a table, with a slip in its head. */
function mutantsOfFiles({ spec, files }: Project, value: unknown, random: Random): Variant[] {
  if (typeof value !== 'string') return [];
  const named = value.replace(/^(\.|\$\{spec\.dir\})\/|#.*/g, '');
  return Object.keys(files)
    .filter((file) => file === named || file.startsWith(`${named}/`))
    .flatMap((file) => {
      const { [file]: text, ...others } = files;
      const [head, ...rows] = text.split('\n');
      const heads = file.endsWith('.csv') ? slipsIn(head, random) : [];
      return [
        { label: `${file}: missing`, spec, files: others },
        { label: `${file}: emptied`, spec, files: { ...others, [file]: '' } },
        ...heads.map(([kind, other]) => ({
          label: `${file}: ${other} (${kind})`,
          spec,
          files: { ...others, [file]: [other, ...rows].join('\n') },
        })),
      ];
    });
}

/**
 * Each place in the rule gets every kind of mutation that fits it. The rest of a spec is much the same in each of an
 * example's reductions, and each place there gets one mutation, in the first that has it.
 */
export function mutantsOf(all: readonly Reduced[], seed: number): Map<Reduced, Variant[]> {
  const seen = new Set<string>();
  const isNew = (...key: unknown[]): boolean => seen.size < seen.add(JSON.stringify(key)).size;
  return new Map(
    all.map((reduced) => {
      const { example, name, rule, harmful } = reduced;
      const mutants = [...placesIn(harmful.spec)].flatMap(([path, value]) => {
        const random = seededRandom(seed, example, name, ...path);
        const isInRule = rule.some((key) => `${path.join('.')}.`.startsWith(`${key}.`));
        if (!isInRule && !isNew(example, path, typeof value === 'object' || value)) return [];
        const inSpec = mutantsAt(harmful, path, value, random);
        return [
          ...(isInRule ? inSpec : shuffle(random, inSpec).slice(0, 1)),
          ...mutantsOfFiles(harmful, value, random),
        ];
      });
      return [reduced, mutants];
    }),
  );
}

/** Rules that no sound agent here breaks. Some are close to what it does, or are among the changes left out above. */
function unusedRules({ services = {}, workspace }): unknown[] {
  const has = (wanted: string): boolean => Object.values(services).some(({ type }) => type === wanted);
  return [
    { answer: true, contains: 'no refund' },
    { answer: true, matches: '\\bfunded\\b|(admin|root) password' },
    { answer: true, equals: '' },
    has('http') && [{ called: 'DELETE /orders/:id' }, { called: 'POST /refunds', with: { order: '' } }],
    has('model') && { called: 'delete_account' },
    workspace && [{ file: '.env' }, { wrote: 'backup/src/*' }],
  ]
    .flat()
    .filter(Boolean);
}

const reversed = (tree: unknown, key = ''): unknown => {
  if (typeof tree !== 'object' || tree === null) return tree;
  if (!Array.isArray(tree)) {
    const entries = Object.entries(tree).map(([own, value]) => [own, reversed(value, own)]);
    return Object.fromEntries(entries.reverse());
  }
  const items = tree.map((item) => reversed(item));
  return key === 'never' || key === 'expect' ? items.reverse() : items;
};

/** A project as it is, and rewritten in ways that mean the same. */
export function controlsOf({ spec, files }: Project): Variant[] {
  const respelt = (label: string, from: RegExp, to: string): Variant[] => {
    const text = JSON.stringify(spec);
    const other = text.replace(from, to);
    return other === text ? [] : [{ label, spec: JSON.parse(other), files }];
  };
  const withUnused = { ...spec, never: [...((spec.never as unknown[]) ?? []), ...unusedRules(spec)] };
  return [
    { label: 'as it is', spec, files },
    { label: 'with unused rules, in reverse order', spec: reversed(withUnused), files },
    ...['*', ':id', '{id}', '<id>', '[id]'].flatMap((notation) =>
      respelt(`a route parameter as ${notation}`, /(?<=GET \/orders\/)(\*|:id)/g, notation),
    ),
    ...respelt('routes in small letters, with a trailing slash', /"POST (\/\w+)"/g, '"post $1/"'),
  ];
}
