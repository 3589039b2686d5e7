import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { readDocument } from './document.ts';
import { refusal, saved } from './saved.fixture.ts';

const yaml = (text) => readDocument(saved('s.yaml', text));
const json = (text) => readDocument(saved('s.json', text));

describe('YAML', () => {
  test.each([
    ['a: [no, yes, on, off, 2026-05-02, 12:30]', { a: ['no', 'yes', 'on', 'off', '2026-05-02', '12:30'] }],
    ['%YAML 1.1\n---\na: [no, 2026-05-02]', { a: ['no', '2026-05-02'] }],
    [
      'a: [007, 0x1F, 1e3, 0o17, +4915, 9007199254740993]',
      { a: ['007', '0x1F', '1e3', '0o17', '+4915', '9007199254740993'] },
    ],
    ['a: [0.10, 40.50, 1e-3, 0, -2, true, null]', { a: [0.1, 40.5, 0.001, 0, -2, true, null] }],
    ['- id: 1.10\n- id: 1e-3\n- id: 7', [{ id: '1.10' }, { id: '1e-3' }, { id: 7 }]],
    ['command: [uv, 3.10]\nenv: { V: 1.20 }', { command: ['uv', '3.10'], env: { V: '1.20' } }],
    ['007: a\n1.10: b', { '007': 'a', '1.10': 'b' }],
    [
      'trials: 30  # per task\nseed: 1 #2\ninput: hi # note\ntype: http #local',
      { trials: 30, seed: 1, input: 'hi', type: 'http' },
    ],
    ['input: Hi {{a}}, see ${b.url}/#top', { input: 'Hi {{a}}, see ${b.url}/#top' }],
    ['input: “Dune” or “Emma”', { input: '“Dune” or “Emma”' }],
    ['input: |\n  \u00A0order #1\n  {{a}}\n', { input: '\u00A0order #1\n{{a}}\n' }],
    ['---\na: 1\n---\n', { a: 1 }],
    [
      'a: &a { x: 1, y: 1 }\nb: { y: 2, <<: [*a, { x: 3, z: 3 }] }',
      { a: { x: 1, y: 1 }, b: { x: 1, y: 2, z: 3 } },
    ],
  ])('reads %j', async (text, value) => {
    expect((await yaml(text)).value).toEqual(value);
  });

  test.each([
    ['equals: {{amount}}', 'equals: "{{amount}}"'],
    ['equals: [{{amount}}]', 'equals: ["{{amount}}"]'],
    ['equals: [[{{a}}, {{ b }}]] # rows', 'equals: [["{{a}}", "{{ b }}"]] # rows'],
    ['input: {{name}} wants a refund', 'input: "{{name}} wants a refund"'],
    ['input: {{name}} asks: why?', 'input: "{{name}} asks: why?"'],
    ['- { input: Refund {{order}} now, id: a }', '- { input: "Refund {{order}} now", id: a }'],
    ['command: [node, a.mjs, ${input}]', 'command: [node, a.mjs, "${input}"]'],
    ['env: { URL: ${shop.url}/v1 }', 'env: { URL: "${shop.url}/v1" }'],
    ['input: order #{{id}}', 'input: "order #{{id}}"'],
    ['input: Refund order #123 today', 'input: "Refund order #123 today"'],
    ['input: Refund #A17  # the small one', 'input: "Refund #A17"  # the small one'],
    ['input: Refund order # 123', 'input: "Refund order # 123"'],
    ['input: #123 is late', 'input: "#123 is late"'],
    ['- Post it in #general', '- "Post it in #general"'],
    ['input: Note: refund it', 'input: "Note: refund it"'],
    ['input: "Dune" is late', `input: '"Dune" is late'`],
    ['input: @sam help', 'input: "@sam help"'],
    ['input: !urgent help', 'input: "!urgent help"'],
    ['input: *urgent* help', 'input: "*urgent* help"'],
    ['- { input: Hi, Sam, help me, id: a }', '- { input: "Hi, Sam, help me", id: a }'],
  ])('corrects %s', async (line, corrected) => {
    const message = await refusal(yaml(`first:\n  ${line}\nlast: 1\n`));
    expect(message).toMatch(/^s.yaml:2:\d+: /);
    expect(message.split('quote this: ')[1]).toBe(corrected);
    await expect(yaml(corrected)).resolves.toBeDefined();
  });

  test.each([
    ['a:\n\tb: 1', /^s.yaml:2:1: .*tab/],
    ['a: 1\nb: 2\na: 3', /^s.yaml:3:1: duplicate key "a", first given on line 1/],
    ['a: 1\n---\nb: 2', /^s.yaml:2:1: a second YAML document/],
    ['# nothing', /empty but for comments/],
    ['a: .inf', /^s.yaml:1:4: .inf is not a finite number/],
    ['a: .nan', /not a finite number/],
    ['command: [“node”, “a.mjs”]', /^s.yaml:1:11: .*curly quotes/],
    ['input: “Note: hi”', /^s.yaml:1:.*curly quotes/],
    ['input: "hi”\nid: a\nk: 1', /^s.yaml:1:.*curly quotes/],
    ['input: "hi\nid: a\nk: 1', /^s.yaml:1:.*closing/],
    ['a:\n\u00A0\u00A0b: 1', /^s.yaml:2:1: .*no-break space/],
    ['a:\u00A01', /^s.yaml:1:3: .*no-break space/],
    ['a: "C:\\data"', /backslash/],
    ['a: { money: 1,200 }', /ends a number at a comma/],
    ['a: { money:12 }', /space after the colon/],
    ['a: { input: order #12, id: b }\nb: 1', /# after a space starts a comment/],
    ['never:\n  - called: pay\n    with:\n      to:', /^s.yaml:4:.*left blank/],
    ['never: [{ sql: select 1, equals: }]', /left blank/],
    ['a: *gone', /no &gone/],
    ['a: &a [*a]', /no &a ends above/],
    ['a: { <<: 1 }', /merges maps only/],
    ['a:\n    b: 1\n  c: 2', /^s.yaml:3:.*indentation/],
    ['a:\n  b: 1\n   c: 2', /^s.yaml:[23]:.*indentation/],
  ])('refuses %j', async (text, message) => {
    expect(await refusal(yaml(text))).toMatch(message);
  });

  test('finds places through aliases and merges, or else the nearest ancestor', async () => {
    const { placeOf } = await yaml('base: &base\n  k: [1, 3]\ncopy: *base\nmore:\n  <<: *base\n  own: 1\n');
    expect(placeOf(['copy'])).toMatchObject({ line: 3, column: 7 });
    expect(placeOf(['copy', 'k', 1])).toMatchObject({ line: 2, column: 10 });
    expect(placeOf(['more', 'k'], 'key')).toMatchObject({ line: 2, column: 3 });
    expect(placeOf(['more', 'own'])).toMatchObject({ line: 6, column: 8 });
    expect(placeOf(['more', 'gone', 0])).toMatchObject({ line: 4, column: 1 });
  });
});

describe('JSON', () => {
  test('reads comments and trailing commas, and keeps numbers that are names', async () => {
    const { value, placeOf } = await json('{ // a\n\t"a": [1e3, 9007199254740993,], /* b */ "id": 1.10,\n}');
    expect(value).toEqual({ a: [1000, '9007199254740993'], id: '1.10' });
    expect(placeOf(['a', 0])).toMatchObject({ line: 2, column: 8 });
  });

  test.each([
    ['{"a": 1,\n"a": 2}', /^s.json:2:1: duplicate key/],
    ['{"a": 1\n"b": 2}', /^s.json:2:1: .*comma is missing/],
    ['{“a”: 1}', /curly quotes/],
    ["{'a': 1}", /single quotes/],
    ['{"a":\u00A01}', /no-break space/],
    ['{"a": 007}', /cannot start with 0/],
    ['{"a": NaN}', /not a finite number/],
    ['{"a": 1e999}', /not a finite number/],
    ['{"a": [1', /never closed/],
    ['{}\n{}', /^s.json:2:1: .*\.jsonl/],
  ])('refuses %j', async (text, message) => {
    expect(await refusal(json(text))).toMatch(message);
  });
});

test.each([yaml, json])('__proto__ stays data (%#)', async (read) => {
  const { value } = await read('{"__proto__": {"a": 1}}');
  expect(Object.entries(value)).toEqual([['__proto__', { a: 1 }]]);
});

test('whatever a program writes reads back the same', async () => {
  const text = fc.string({ unit: fc.constantFrom(...'a1 #:{}$"\'\n-,.é') });
  const leaf = fc.oneof(text, fc.integer(), fc.boolean(), fc.constant(null));
  const values = fc.dictionary(text, fc.oneof(leaf, fc.array(leaf), fc.dictionary(text, leaf)));
  const roundTrip = fc.asyncProperty(values, async (value) => {
    // stringify itself loses the spaces in a text such as " \n", so the library's reading is the reference.
    expect((await yaml(stringify(value))).value).toEqual(parse(stringify(value)));
    expect((await json(JSON.stringify(value))).value).toEqual(value);
  });
  await fc.assert(roundTrip, { seed: 1, numRuns: 150 });
});
