import { describe, expect, it } from 'vitest';
import { errored, madeUpRun } from '../../analysis/measure/run.fixture.ts';
import { awkwardTexts, csvRows, markdownNodes, reported, runSaying, xmlElements } from './formats.fixture.ts';
import { formats } from './index.ts';

const csvShape = (source) =>
  csvRows(source).map((row) => Object.values(row).map((cell) => /^\s*[=+\-@]|;[=+\-@]/.test(cell)));
const xmlShape = (source) =>
  xmlElements(source).map(({ name, attributes }) => [name, Object.keys(attributes)]);

const withoutApp = (source) =>
  source.replace(/<style id="app-style".*?<\/style>|<script>.*?<\/script>/gs, '');

/** What a reader of each format would act on, without the text. */
const shapes = {
  markdown: (source) =>
    markdownNodes(source)
      .filter(({ type }) => type !== 'text' && type !== 'inlineCode')
      .map(({ type, value }) => (type === 'html' ? value : type)),
  junit: xmlShape,
  csv: csvShape,
  'csv-cells': csvShape,
  // But for its doctype, its meta tags and the app's own code, the file is also well-formed XML.
  html: (source) =>
    xmlShape(
      withoutApp(source)
        .replace('<!doctype html>', '')
        .replace(/^(<meta .*)>$/gm, '$1/>'),
    ),
};

const harmless = runSaying('harmless');
const awkward = awkwardTexts().map((text) => [text, runSaying(text)]);

describe.each(Object.keys(formats))('%s', async (name) => {
  const render = await formats[name]();
  const shape = shapes[name];

  it('keeps text from specs, tasks and agents as text', () => {
    const expected = shape(render([harmless]));
    for (const [text, run] of awkward) {
      const source = render([run]);
      expect(shape(source), text).toEqual(expected);
      expect(withoutApp(source), text).not.toMatch(/[^\P{Cc}\t\r\n]/u);
    }
  });

  it('makes one document of several runs', () => {
    const source = render([runSaying('first'), runSaying('second')]);
    expect(shape(source).length).toBeGreaterThan(shape(render([harmless])).length);
    expect(source).toMatch(/first.*second.*\n$/s);
  });

  it.each([
    ['none ran', null],
    ['all errored', errored],
    ['all passed', {}],
  ])('writes no stand-in for a missing figure when %s', (_, trial) => {
    const source = render([reported(madeUpRun({ k: [1, 3] }, () => trial))]);
    expect(() => shape(source)).not.toThrow();
    // In the HTML file's data, null is what a missing figure should be.
    expect(source.replace(/<script.*<\/script>/s, '')).not.toMatch(
      /\b(NaN|undefined|null|Infinity)\b|\[object/,
    );
  });
});
