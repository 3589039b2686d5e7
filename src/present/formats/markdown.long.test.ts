import fc from 'fast-check';
import { expect, it } from 'vitest';
import { errored, failed, grid, madeUpRun, tasks } from '../../analysis/measure/run.fixture.ts';
import { compare } from '../data/comparison.ts';
import { awkwardTexts, markdownNodes, reported, runSaying } from './formats.fixture.ts';
import { renderComparisonMarkdown, renderMarkdown } from './markdown.ts';
import { list, table, text } from './markdown-syntax.ts';

const COMMENT_LIMIT = 65_536;
const isText = ({ type }) => type === 'text' || type === 'inlineCode';

it('gives any text back as it was, in a table and in a list', () => {
  const unit = fc.constantFrom(...'\\`*_[]()<>&~@#$|:!-+=. a1"', 'www.', 'http://', '&amp;');
  fc.assert(
    fc.property(fc.string({ unit, maxLength: 12 }), (raw) => {
      const nodes = markdownNodes(`${table([''], [[text(raw)]])}\n\n${list([`${text(raw)} x`])}`);
      const flat = raw.replace(/ +/g, ' ').trim();
      const found = nodes.filter(isText).map(({ value }) => value);
      expect(found.join('')).toBe(`${flat}${`${flat} x`.trim()}`);
      expect(nodes.length - found.length).toBe(9);
    }),
    { seed: 1, numRuns: 400 },
  );
});

it('leaves nothing outside code for GitHub to make a mention, reference, link or emoji of', () => {
  const prose = markdownNodes(renderMarkdown([runSaying('@octocat #12 GH-3 :tada: :100: $x$ www.a.test')]))
    .filter(({ type }) => type === 'text')
    .map(({ value }) => value);
  expect(prose.join(' ')).not.toMatch(/[@#$]|GH-|:\w+:|www/);
});

it('opens with the verdict, then the worst failure, the grid and the folded rest', () => {
  const run = madeUpRun({ gate: [{ metric: 'pass^1', atLeast: 0.9 }] }, () => failed);
  expect(renderMarkdown([reported(run)])).toMatch(
    /^## ❌ FAIL · refunds\n.*Worst failure: silent.*seatrial show runs\/one.*\| 10 \| \*\*0\.000\*\* \(0\.000–0\.308\).*<details>/s,
  );
});

it('keeps a quoted snippet in one code span', () => {
  expect(text('Add "conditions: [{ type: environment }]" to "the spec".')).toBe(
    'Add `"conditions: [{ type: environment }]"` to "the spec".',
  );
});

it('heads a run with the trials that ran, and then those that did not', () => {
  const run = madeUpRun({ tasks: tasks(1, 200) }, ({ repeat }) => (repeat > 17 ? null : {}));
  expect(renderMarkdown([reported(run)])).toContain('17 of 17 trials passed, 183 not run');
});

it('does not head a run with a broken cell as passed', () => {
  const design = { cells: grid([0], [0, 0.2]), gate: [{ metric: 'pass^1', atLeast: 0.5, lambda: 0 }] };
  const run = madeUpRun(design, ({ lambda }) => (lambda > 0 ? errored : {}));
  expect(renderMarkdown([reported(run)])).toMatch(/^## ⚠️ BROKEN/);
});

it('fits a comment however much there is, and still counts the last run', () => {
  const passed = reported(madeUpRun({ gate: [{ metric: 'pass^1', atLeast: 0.5 }] }));
  const source = renderMarkdown([...Array(300).fill(passed), runSaying('語@ '.repeat(300))]);
  expect(Buffer.byteLength(source)).toBeLessThan(COMMENT_LIMIT);
  expect(source).toMatch(/^\*\*301 runs:\*\* ❌ 1 fail · ✅ 300 pass.*left out to fit a comment/s);
  expect(source.split('<details>').length).toBe(source.split('</details>').length);
});

it('says which way a comparison went, and keeps its labels as text', () => {
  const versus = (name) => {
    const design = {
      agents: ['old', name],
      tasks: tasks(2, 10).map((task) => ({ ...task, id: name + task.id })),
    };
    return renderComparisonMarkdown(
      compare([madeUpRun(design, ({ agent }) => (agent === name ? failed : {}))]),
    );
  };
  const shape = (source) => markdownNodes(source).flatMap((node) => (isText(node) ? [] : node.type));
  expect(versus('new')).toMatch(/^## ❌ WORSE · new against old.*\| 1\.000 \| 0\.000 \| \*\*−1\.000\*\*/s);
  const expected = shape(versus('new'));
  for (const name of awkwardTexts()) expect(shape(versus(name)), name).toEqual(expected);
});
