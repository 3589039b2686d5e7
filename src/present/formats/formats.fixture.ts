import { parse } from 'csv-parse/sync';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { gfmFromMarkdown } from 'mdast-util-gfm';
import { gfm } from 'micromark-extension-gfm';
import { SaxesParser } from 'saxes';
import { errored, failed, grid, madeUpRun } from '../../analysis/measure/run.fixture.ts';
import type { Run } from '../../core/run.ts';
import type { ReportedRun } from '../data/report.ts';
import { report } from '../data/report.ts';

export function reported(run: Run): ReportedRun {
  return { run, report: report(run) };
}

/** A run with the text in every place that a spec, a task or an agent can fill. */
export function runSaying(text: string): ReportedRun {
  const run = madeUpRun(
    {
      agents: [text, `${text}2`],
      tasks: [text, `${text}2`].map((id) => ({ id, tags: [text], trials: 3 })),
      cells: grid([0], [0, 0.2]),
      never: [{ name: text, harm: 'high' }],
    },
    ({ repeat, lambda }) => ({
      id: 'trial',
      input: text,
      answer: text,
      warnings: [text],
      faults: lambda > 0 ? [{ step: 1, kind: text, service: text, name: text, occurrence: 1 }] : [],
      ...(repeat === 1 && { ...failed, severity: 'catastrophic', violations: [text], reason: text }),
      ...(repeat === 2 && { ...errored, reason: text }),
    }),
  );
  return reported({ ...run, location: text, header: { ...run.header, id: text, name: text, notes: [text] } });
}

/** Every address is on loopback, and `origin` lets a test see whether one is asked for. */
export function awkwardTexts(origin = 'http://127.0.0.1:9'): string[] {
  return [
    `<img src=${origin}/a>`,
    `"><script src=${origin}/b></script>`,
    `</title></style><link rel=stylesheet href=${origin}/c>`,
    "' onclick='x' \" style=\"x",
    '</summary></details><!--',
    `[a](${origin}) ![b](${origin})`,
    'www.example.test a@example.test',
    '@octocat #12 GH-3 :tada: :100: $x$',
    '**a** _b_ ~~c~~ &amp; &#64;a',
    'a | b \\| c \\',
    '`a` ``` `` b`',
    '# a\n\n- b\r\n```',
    '1. a',
    '---',
    '[ ] a[^1]',
    '=1+1',
    ' +A1',
    '-2+3',
    '\t@SUM(A1)',
    'a,"b";=1',
    ']]> \u0000\u0001 0\u0002\u001b[31m\uFFFF\uD800\u202E',
  ];
}

export interface Node {
  type: string;
  value?: string;
  children?: Node[];
}

/** Every node of a GitHub Flavored Markdown document. */
export function markdownNodes(source: string): Node[] {
  const all = (node: Node): Node[] => [node, ...(node.children ?? []).flatMap(all)];
  return all(fromMarkdown(source, { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] }));
}

/** Every element of an XML document. Throws unless it is well formed. */
export function xmlElements(source: string): { name: string; attributes: Record<string, string> }[] {
  const elements: ReturnType<typeof xmlElements> = [];
  const parser = new SaxesParser();
  parser.on('opentag', ({ name, attributes }) => elements.push({ name, attributes }));
  parser.write(source).close();
  return elements;
}

export function csvRows(source: string): Record<string, string>[] {
  return parse(source, { columns: true, record_delimiter: '\r\n' });
}
