import { readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { gfmFromMarkdown } from 'mdast-util-gfm';
import { gfm } from 'micromark-extension-gfm';
import { root } from './project.fixture.ts';

/** A compiled module, loaded by Node itself. Having Vite transform all that the spec's schema imports takes seconds. */
export const built = (path) => createRequire(import.meta.url)(join(root, 'build', path));

const flatten = (node) => [node, ...(node.children ?? []).flatMap(flatten)];
const parse = (text) => fromMarkdown(text, { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] });
const studies = readdirSync(join(root, 'bench'), { withFileTypes: true }).filter((entry) =>
  entry.isDirectory(),
);
const folders = [
  'docs',
  'docs/reference',
  'bench',
  ...studies.map(({ name }) => `bench/${name}`),
  'examples/stacks',
  'suite',
];
const docs = folders.flatMap((folder) =>
  readdirSync(join(root, folder)).flatMap((name) => (name.endsWith('.md') ? `${folder}/${name}` : [])),
);

/** Every node of each page, by its path from the root. Each node has its `place`, as file:line. */
export const pages = new Map(
  ['README.md', 'CHANGELOG.md', 'CONTRIBUTING.md', ...docs].map((page) => [
    page,
    flatten(parse(readFileSync(join(root, page), 'utf8'))).map((node) => ({
      ...node,
      page,
      place: `${page}:${node.position.start.line}`,
    })),
  ]),
);

export const nodesOf = (...types) => [...pages.values()].flat().filter(({ type }) => types.includes(type));

export const blocksOf = (page) => pages.get(page).filter(({ type }) => type === 'code');

/** The file that a block is, if its first line is a comment that names one. */
export const fileOf = ({ value }) => /^ ?(?:\/\/|#) ([\w-]+\.\w+)(?:;.*)?\n/.exec(value)?.[1];

const textOf = (node) => node.value ?? (node.children ?? []).map(textOf).join('');

/** As GitHub makes them from headings. */
export const anchorsOf = (page) =>
  pages
    .get(page)
    .filter(({ type }) => type === 'heading')
    .map((heading) =>
      textOf(heading)
        .toLowerCase()
        .replace(/[^\p{L}\p{N}_ -]/gu, '')
        .replaceAll(' ', '-'),
    );

/** Seatrial's own arguments on a line of shell, if it runs Seatrial. */
export function argumentsOf(line) {
  const rest = /^\s*(?:\$ |npx |\S*\/\.bin\/)?seatrial (.*)/.exec(line)?.[1];
  const words = rest?.match(/"[^"]*"|'[^']*'|\S+/g);
  const end = words?.findIndex((word) => ['#', '--', '>', '>>', '|', '&&', '&'].includes(word));
  return end >= 0 ? words.slice(0, end) : words;
}
