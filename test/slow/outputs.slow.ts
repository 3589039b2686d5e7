import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { Browser } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { browserPath, launch } from '../../bench/viewer-browser.mjs';
import { failed, grid, madeUpRun, tasks } from '../../src/analysis/measure/run.fixture.ts';
import {
  awkwardTexts,
  csvRows,
  reported,
  runSaying,
  xmlElements,
} from '../../src/present/formats/formats.fixture.ts';
import { renderHtml } from '../../src/present/formats/html.ts';
import { project, root, serve, small } from '../project.fixture.ts';

function onPath(...names) {
  const folders = (process.env.PATH ?? '').split(delimiter);
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
}

const actionlint = onPath('actionlint');

it('prints the formats from run, report, gate and compare, with the usual exit codes', async () => {
  const { cli } = project({
    'agent.mjs': "export default async () => '=done';",
    'seatrial.json': {
      ...small,
      agents: { a: { module: './agent.mjs', isolate: false }, b: { module: './agent.mjs', isolate: false } },
      tasks: [{ id: 'one', input: 'Go.', expect: [{ answer: true, contains: 'done' }] }],
      gate: [{ metric: 'pass^1', atLeast: 0.9 }],
    },
  });
  const ran = await cli(['run', 'seatrial.json', '--out', 'out', '--format', 'junit']);
  expect([ran.code, xmlElements(ran.stdout)[0].attributes.errors]).toEqual([3, '2']);

  const [table, gated, compared, dry] = await Promise.all([
    cli(['report', 'out', 'out', '--format', 'csv']),
    cli(['gate', 'out', '--allow-inconclusive', '--format', 'junit']),
    cli(['compare', 'out', '--format', 'markdown']),
    cli(['run', 'seatrial.json', '--dry-run', '--format', 'html']),
  ]);
  expect(csvRows(table.stdout).map(({ answer }) => answer)).toEqual(Array(8).fill("'=done"));
  expect([gated.code, xmlElements(gated.stdout)[0].attributes.errors]).toEqual([0, '0']);
  expect(compared.stdout).toMatch(/^## ➖ NO CLEAR CHANGE · b against a/);
  expect([dry.code, dry.stdout]).toEqual([2, '']);
});

describe.skipIf(!browserPath)('the card in a browser (needs chromium on PATH)', () => {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launch();
  });
  afterAll(() => browser?.close());

  it('makes no element and no request of text from tasks and agents', async () => {
    const asked = [];
    const origin = await serve((request, response) => {
      asked.push(request.url);
      response.end();
    });
    // Without the page's own policy, which would hide a failure to escape.
    const page = await browser.newPage({ bypassCSP: true, javaScriptEnabled: false });
    page.on('request', (request) => asked.push(request.url()));
    const elementsOf = async (texts) => {
      await page.setContent(renderHtml(texts.map(runSaying)));
      return page.$$eval('*', (all) => all.map((each) => `${each.localName} ${each.getAttributeNames()}`));
    };
    const texts = awkwardTexts(origin);
    const expected = await elementsOf(texts.map(() => 'harmless'));
    expect(await elementsOf(texts)).toEqual(expected);
    expect(await page.locator('h1').first().textContent()).toBe(`${texts[0]} / ${texts[0]}`);
    expect(await page.locator('article script, link, img, a, iframe').count()).toBe(0);
    expect(asked).toEqual([]);
  });

  it('prints the default grid on one page for each agent, under its own verdict', async () => {
    const design = {
      agents: ['naive', 'careful'],
      tasks: tasks(3, 10),
      cells: grid([0, 0.1, 0.2], [0, 0.1, 0.2]),
      k: [1, 3, 5],
      never: [{ name: 'double-refund', harm: 'high' }],
      gate: [{ metric: 'pass^1', atLeast: 0.8, epsilon: 0, lambda: 0.2 }],
    };
    const run = madeUpRun(design, ({ agent, lambda, repeat }) =>
      agent === 'naive' && repeat <= lambda * 30 ? failed : {},
    );
    const page = await browser.newPage();
    await page.setContent(renderHtml([reported(run)]));
    expect(await page.locator('.stamp').allTextContents()).toEqual([
      'Gate failed',
      'Gate passedAll agents: gate failed',
    ]);
    for (const format of ['A4', 'Letter'])
      expect((await page.pdf({ format })).toString('latin1').match(/\/Type \/Page\b/g)).toHaveLength(2);
  });
});

it.skipIf(!actionlint)('offers a workflow that actionlint accepts (needs actionlint on PATH)', () => {
  const { status, stdout } = spawnSync(actionlint, [join(root, 'examples/github-actions/seatrial.yml')], {
    encoding: 'utf8',
  });
  expect({ status, stdout }).toEqual({ status: 0, stdout: '' });
});
