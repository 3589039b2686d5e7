import fc from 'fast-check';
import { expect, it } from 'vitest';
import {
  environment,
  failed,
  grid,
  madeUpRun,
  tasks,
  unfaulted,
} from '../../analysis/measure/run.fixture.ts';
import { card } from '../formats/card.ts';
import { markdownNodes, reported, runSaying } from '../formats/formats.fixture.ts';
import { renderMarkdown } from '../formats/markdown.ts';
import { text } from '../formats/markdown-syntax.ts';
import { renderReport } from '../terminal/run.ts';
import { gridOf } from './grid.ts';
import { bold, named, plainText, spans } from './model.ts';
import { runDocument } from './run.ts';

it('works out one grid, whose figures every format shows', () => {
  const cells = [...grid([0], [0, 0.2]), ...grid([0.1], [0]), environment];
  const run = madeUpRun({ tasks: tasks(1, 10), cells }, ({ epsilon, lambda, condition, repeat }) => ({
    ...(repeat <= epsilon * 10 + lambda * 10 + (condition === 'plain' ? 0 : 3) && failed),
    ...(lambda > 0 && unfaulted),
  }));
  const own = reported(run);
  const [agent] = own.report.agents;
  const { rows, conditions, ends } = gridOf(agent);
  expect(rows.map((row) => row.cells.map((cell) => cell && [cell.passed, cell.stressAbsent]))).toEqual([
    [
      [10, false],
      [8, true],
    ],
    [[9, false], null],
  ]);
  expect([...ends, ...conditions].map(({ name }) => name)).toEqual(['ε 0, λ 0', 'ε 0, λ 0.2', 'environment']);

  expect(renderReport(own.report, { colour: false, width: 100 })).toMatch(
    /ε 0 +1\.000 \S+ +0\.800 \S+\*\n +ε 0\.1 +0\.900 \S+ +not run\n +environment +pass\^1 0\.700/,
  );
  const byCell = /1\.000.*the stress never arrived.*0\.800.*0\.900.*environment.*0\.700/s;
  expect(renderMarkdown([own]).match(/\| Cell \|.*?\n\n/s)[0]).toMatch(byCell);
  expect(card(own, agent).source.match(/<tbody>.*<\/tbody>/s)[0]).toMatch(byCell);
});

it("holds a user's text as it was written, and leaves escaping to each renderer", () => {
  const name = '<b>_a_\u001b[2J';
  const own = runSaying(name);
  const [rule] = runDocument(own.report, { full: true }).rules;
  expect(plainText(rule.text)).toContain(`${name}: never ${name}:`);
  expect(renderReport(own.report, { colour: false, width: 120 })).toContain('never <b>_a_\\u001b[2J:');
  expect(renderMarkdown([own])).toContain('never `<b>_a_\\u001b[2J`:');
  expect(card(own, own.report.agents[0]).source).toContain('never &lt;b&gt;_a_\\u001b[2J</b>:');
});

it('lets no Markdown form where one span meets the next', () => {
  const piece = fc.string({ unit: fc.constantFrom(...'\\`*_[]()<>&~#|:!-+. a1"'), maxLength: 4 });
  fc.assert(
    fc.property(piece, piece, piece, (name, first, second) => {
      const nodes = markdownNodes(text(spans`${named(name)}, ${bold(first)}${second} x`));
      const words = nodes.filter(({ type }) => type === 'text' || type === 'inlineCode');
      const flat = (raw) => raw.replace(/ +/g, ' ').trim();
      expect(words.map(({ value }) => value).join('')).toBe(flat(`${flat(name)}, ${first}${second} x`));
      expect(nodes.length - words.length).toBe(2);
    }),
    { seed: 1, numRuns: 200 },
  );
});
