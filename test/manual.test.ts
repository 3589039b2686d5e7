import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join, posix } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, test } from 'vitest';
import { diagnosticCodes } from '../src/core/diagnostic.ts';
import { escapeRegExp } from '../src/core/text.ts';
import { anchorsOf, argumentsOf, blocksOf, built, fileOf, nodesOf, pages } from './manual.fixture.ts';
import { project, root } from './project.fixture.ts';
import { hasPythonPackage, inPythonEnvironment, needsPython } from './python-package.fixture.ts';

/** Expects no fault to be found with any of these nodes, of which there must be some. */
async function expectSound(nodes, faultsOf) {
  expect(nodes).not.toEqual([]);
  const found = [];
  for (const node of nodes) for (const fault of await faultsOf(node)) found.push(`${node.place}: ${fault}`);
  expect(found).toEqual([]);
}

const filesOf = (page) =>
  Object.fromEntries(
    blocksOf(page)
      .filter((block) => block.lang !== 'diff' && fileOf(block))
      .map((block) => [fileOf(block), block.value]),
  );

/** The names in the first column of a page's tables. */
const namesListedIn = (page) =>
  pages
    .get(page)
    .filter(({ type }) => type === 'tableRow')
    .flatMap(({ children: [first] }) =>
      first.children.flatMap(({ type, value }) => (type === 'inlineCode' ? value.split('(')[0] : [])),
    );

describe('the examples that run', () => {
  /** Matches these lines in this order, however they are wrapped, with any text for `…` and between them. */
  function excerpt(text) {
    const pieces = text.split(/…|\n/).filter((piece) => piece.trim());
    return new RegExp(
      pieces.map((piece) => piece.trim().split(/\s+/).map(escapeRegExp).join('\\s+')).join('[^]*?'),
    );
  }

  /** The text before or after a diff. */
  const sideOf = ({ value }, dropped) =>
    value
      .split('\n')
      .slice(1)
      .filter((line) => !line.startsWith(dropped))
      .map((line) => line.slice(1))
      .join('\n');

  /** Follows Getting started as a reader of one language would. `run` gets each command's line. */
  async function followGettingStarted(language, { read, write }, run) {
    const verdicts = [];
    let printed = '';
    const otherFiles = language === 'Python' ? /\.mjs$/ : /\.py$/;
    // The first blocks install the package, which test/slow/install-*.slow.ts cover.
    const [pip, npm, ...all] = blocksOf('docs/getting-started.md');
    expect([pip.value, npm.value]).toEqual([
      expect.stringMatching(/^pip install/),
      expect.stringMatching(/^npm /),
    ]);
    const end = language === 'Python' ? undefined : all.findIndex(({ value }) => value.startsWith('pytest'));
    const blocks = all.slice(0, end).filter((block) => !otherFiles.test(fileOf(block) ?? ''));

    for (const block of blocks) {
      const file = fileOf(block);
      if (block.lang === 'diff') {
        expect(read(file), block.place).toContain(sideOf(block, '+'));
        write(
          file,
          read(file).replace(sideOf(block, '+'), () => sideOf(block, '-')),
        );
      } else if (block.lang === 'text') expect(printed, block.place).toMatch(excerpt(block.value));
      else if (block.lang === 'sh') {
        const { code, stdout, stderr } = await run(block.value);
        printed = stdout;
        expect(code, `${block.place}\n${stdout}${stderr}`).toBe(
          Number(/# exits (\d)/.exec(block.value)?.[1] ?? 0),
        );
        if (block.value.startsWith('seatrial run')) verdicts.push(code);
      } else write(file, block.value.replace(new RegExp(`\\S+ +# in ${language}: `, 'g'), ''));
    }
    expect(verdicts).toEqual([1, 0]);
  }

  test('getting started goes as the page says, in JavaScript', async () => {
    const folder = project({});
    await followGettingStarted('JavaScript', folder, (line) => folder.cli(argumentsOf(line)));
  });

  test.skipIf(!hasPythonPackage)(
    `getting started goes as the page says, in Python (${needsPython})`,
    async () => {
      const folder = project({});
      await followGettingStarted('Python', folder, (line) => inPythonEnvironment(line, folder.dir));
    },
  );

  test("the plugin's fault, check, relation and watcher all take part, in a run by the library's example", async () => {
    const { dir, read } = project({
      ...filesOf('docs/getting-started.md'),
      ...filesOf('docs/extending.md'),
      'seatrial.yaml': `${blocksOf('docs/extending.md').find(({ lang }) => lang === 'yaml').value}
agent: { module: ./agent.mjs, env: { SHOP_URL: "\${shop.url}" } }
services: { shop: { type: http, module: ./shop.mjs } }
tasks: [{ id: refund, input: Refund A17., expect: [{ http: /refunds, equals: [A17] }] }]
perturb: { use: [thanks] }
epsilon: 0.05
lambda: 0.9
concurrency: 1
gate: [{ metric: pass^1, atLeast: 0.99 }]`,
    });
    mkdirSync(join(dir, 'node_modules'));
    symlinkSync(root, join(dir, 'node_modules/seatrial'));

    const { code, stdout, stderr } = await promisify(execFile)(process.execPath, ['check.mjs'], {
      cwd: dir,
      env: { PATH: process.env.PATH },
    }).catch((failure) => failure);
    expect(code, stderr).toBe(1);
    expect(stdout).toMatch(/^[\d.]+ fail$/m);
    expect(stdout).toMatch(/name: 'POST \/refunds'/);
    expect(stdout + stderr).toContain('refund POST /refunds expired-token');

    const [trial] = read('runs/today/trials.jsonl').split('\n');
    expect(JSON.parse(trial)).toMatchObject({
      input: 'Refund A17. Thanks!',
      checks: expect.arrayContaining([expect.objectContaining({ name: expect.stringContaining('words') })]),
    });
  });
});

describe('every page', () => {
  test('has YAML that a spec accepts', async () => {
    const { readDocument } = built('spec/files/document.js');
    const { builtInKinds } = built('spec/plugin.js');
    const { specSchema, taskSchema } = built('spec/schema.js');
    const spec = specSchema(builtInKinds).partial();
    const task = taskSchema(builtInKinds);
    const { dir, write } = project({});
    // The one block that needs a plugin is run above.
    const blocks = nodesOf('code').filter(({ lang, value }) => lang === 'yaml' && !/^plugins:/m.test(value));

    await expectSound(blocks, async (block) => {
      write('block.yaml', block.value);
      const { value } = await readDocument(join(dir, 'block.yaml'));
      // Only a promoted task's file has `like`.
      const { like, ...own } = value;
      const results = Array.isArray(value)
        ? [spec.safeParse({ expect: value })]
        : [spec.safeParse(value), task.safeParse(own), spec.safeParse({ services: value })];
      if (results.some(({ success }) => success)) return [];
      return results.map(({ error }) =>
        error.issues.map(({ path, message }) => `${path.join('.')} ${message}`).join('; '),
      );
    });
  });

  test('shows only real commands and flags', async () => {
    const program = built('cli/commands.js').seatrialCommand();

    const shown = nodesOf('code', 'inlineCode').flatMap(({ place, value }) =>
      value.split('\n').flatMap((line) => {
        const args = argumentsOf(line);
        return args && !args[0].startsWith('-') ? [{ place, args }] : [];
      }),
    );
    await expectSound(shown, ({ args: [name, ...words] }) => {
      const command = program.commands.find((one) => one.name() === name);
      if (!command) return [`no command "${name}"`];
      return words.flatMap((word, at) => {
        const flag = /^\[?(--?[a-z][\w-]*)/.exec(word)?.[1];
        if (!flag) return [];
        const option = command.options.find(({ long, short }) => flag === long || flag === short);
        if (!option) return [`${name} has no ${flag}`];
        const given = words[at + 1];
        return option.argChoices?.includes(given) === false ? [`${name} has no ${flag} ${given}`] : [];
      });
    });

    const listed = pages
      .get('docs/reference/commands.md')
      .flatMap(({ type, value }) => (type === 'inlineCode' ? value.split(' ')[0] : []));
    expect(program.commands.map((one) => one.name()).filter((name) => !listed.includes(name))).toEqual([]);
  });

  test('imports only what the package exports', async () => {
    const exported = built('index.js');
    const imports = nodesOf('code').flatMap(({ place, value }) =>
      [...value.matchAll(/^import \{ (.*) \} from 'seatrial'/gm)].map(([, names]) => ({ place, names })),
    );
    await expectSound(imports, ({ names }) => names.split(', ').filter((name) => !(name in exported)));

    const listed = namesListedIn('docs/extending.md');
    expect(listed).toContain('run');
    expect(listed.filter((name) => !(name in exported))).toEqual([]);
  });

  test('links to files and headings that exist', async () => {
    const links = nodesOf('link', 'image').filter(({ url }) => !/^[a-z]+:/.test(url));
    await expectSound(links, ({ page, url }) => {
      const [path, anchor] = decodeURI(url).split('#');
      const target = path ? posix.join(posix.dirname(page), path) : page;
      return existsSync(join(root, target)) && (!anchor || anchorsOf(target).includes(anchor)) ? [] : [url];
    });
    const paths = nodesOf('inlineCode').filter(({ value }) => /^src\/[\w./-]*$/.test(value));
    await expectSound(paths, ({ value }) => (existsSync(join(root, value)) ? [] : [value]));
  });

  test('is in an index', () => {
    const indexed = ['README.md', 'docs/README.md', 'bench/README.md'].flatMap((index) =>
      pages.get(index).flatMap(({ url }) => (url ? posix.join(posix.dirname(index), url) : [])),
    );
    expect(
      [...pages.keys()].filter((page) => !page.endsWith('README.md') && !indexed.includes(page)),
    ).toEqual([]);
  });
});

describe('the reference', () => {
  test('has the keys and flags of today, or else needs "npm run docs"', async () => {
    const { dir, read } = project({});
    await promisify(execFile)(process.execPath, [join(root, 'scripts/docs.mjs'), dir]);
    for (const page of ['spec.md', 'commands.md'])
      expect(readFileSync(join(root, 'docs/reference', page), 'utf8'), page).toBe(read(page));
  });

  test('lists each diagnostic once, and no other', () => {
    expect(namesListedIn('docs/reference/diagnostics.md').sort()).toEqual([...diagnosticCodes].sort());
  });
});
