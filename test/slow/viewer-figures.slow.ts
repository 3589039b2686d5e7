import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Browser } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { browserPath, launch } from '../../bench/viewer-browser.mjs';
import { compare, openRun, renderHtml, report } from '../../dist/index.js';
import { failed, madeUpRun, tasks } from '../../src/analysis/measure/run.fixture.ts';
import { blankStep } from '../../src/core/step.ts';
import { mixedRun } from '../../src/present/view/mixed-run.fixture.ts';
import { project, until } from '../project.fixture.ts';
import { stored, viewing } from '../viewer.fixture.ts';
import { openIn } from './browser-page.fixture.ts';

describe.skipIf(!browserPath)("the viewer's figures and lists (needs chromium on PATH)", () => {
  const home = mkdtempSync(join(tmpdir(), 'figures-'));
  // Only `dear` gets worse on the branch, which was run before main.
  const made = {
    main: mixedRun('first', 7, ({ agent }) => (agent === 'dear' ? 0.05 : 0.4)),
    branch: mixedRun('second', 6, ({ agent }) => (agent === 'dear' ? 0.8 : 0.4)),
  };
  made.branch.header.createdAt = '2026-05-01T09:00:00.000Z';
  let [main, branch] = ['', ''];
  let browser: Browser;
  beforeAll(async () => {
    [main, branch] = Object.entries(made).map(([name, run]) => stored(home, name, run));
    browser = await launch();
  });
  afterAll(async () => {
    await browser?.close();
    rmSync(home, { recursive: true, force: true });
  });
  const open = (url, options) => openIn(browser, url, options);

  /** Holds every link to a list on the page to the number of trials that it says it opens. Gives how many there were. */
  async function checkLinks(page, ask) {
    const links = await page
      .locator('main a[href*="/trials?"]:not([tabindex="-1"])')
      .evaluateAll((all) =>
        all.map((link) => [
          link.getAttribute('href'),
          link.getAttribute('title'),
          link instanceof SVGElement,
        ]),
      );
    const counted = new Map(links.flatMap(([href, title, isPlotted]) => (isPlotted ? [] : [[href, title]])));
    for (const [href, title] of counted) {
      const { total } = (await ask(href.replace('#/run/', '/api/runs/'))).json();
      expect(title, href).toMatch(new RegExp(`^Open ${total} trial`));
    }
    return counted.size;
  }

  it('opens as many trials as each link counts, on a run with conditions, pins, errors and holdouts', async () => {
    const { url, ask } = await viewing([main, branch]);
    const { page, click, sees } = await open(url);
    await click('link', 'refunds (main)');
    await click('button', /cheap/);
    expect(await checkLinks(page, ask)).toBeGreaterThan(40);

    const own = made.main.trials.filter(({ agent, outcome }) => agent === 'cheap' && outcome !== 'errored');
    const inCells = own.filter(({ condition }) => condition !== 'pinned');
    const inGrid = own.filter(({ condition }) => condition === 'plain');
    const row = (region, name) => page.getByRole('region', { name: region }).getByRole('row', { name });
    const missed = inCells.filter(({ checks }) => checks[0].outcome === 'failed').length;
    const ofTask = inGrid.filter(({ task }) => task === 't1').length;
    const reworded = inGrid.filter(
      ({ epsilon, lambda, task }) => epsilon > 0 && lambda === 0 && task !== 't2',
    ).length;
    for (const [link, total] of [
      [row('Checks', /refund is recorded/).getByRole('link', { name: `${missed} trials` }), missed],
      [row(/tasks$/, new RegExp(`^t1 \\d+/${ofTask} `)).getByRole('link', { name: 't1' }), ofTask],
      [page.getByRole('link', { name: 'typo' }), reworded],
    ]) {
      await link.click();
      await page.getByRole('heading', { name: `${total} trials`, exact: true }).waitFor();
      expect(await page.locator('tbody tr').count()).toBe(total);
      await page.goBack();
    }

    await page.goto(url.replace(/\?.*#/, '#'));
    for (const name of ['main', 'branch']) await click('checkbox', new RegExp(name));
    await click('link', 'Compare 2 runs');
    for (const set of [/open/, /held out/]) {
      await click('button', set);
      await sees('Tasks that changed');
      expect(await checkLinks(page, ask)).toBeGreaterThan(14);
    }
  });

  it('names the runs, compares them in the order given, and opens on the agent that got worse', async () => {
    const { page, click, sees, textOf } = await open((await viewing([main, branch])).url);
    for (const name of ['branch', 'main']) await click('checkbox', `Pick refunds (${name})`);
    await sees('pass^1, worst condition');
    const [cheap] = report(await openRun(main)).agents;
    const environment = cheap.cells.find(({ condition }) => condition === 'environment').passHat[1].value;
    expect(await textOf('row', /refunds \(main\)/)).toMatch(
      new RegExp(`${environment.toFixed(3)} \\S+ environment`),
    );

    for (const width of [390, 1280]) {
      await page.setViewportSize({ width, height: 720 });
      const list = page.getByRole('region', { name: 'Runs' });
      expect(await list.evaluate((box) => box.scrollWidth - box.clientWidth)).toBeLessThanOrEqual(1);
      expect((await list.getByText('cheap').first().boundingBox()).width).toBeGreaterThan(30);
    }

    await click('link', 'Compare 2 runs');
    await sees('Tasks that changed');
    expect(await page.locator('.title').innerText()).toMatch(/^branch: dear against main: dear\s+Worse/);
    expect(await page.getByRole('group', { name: 'Contender' }).ariaSnapshot()).toMatch(
      /no clear change branch: cheap.*worse branch: dear/s,
    );
    await click('link', 'Swap sides');
    await sees('Better');
    await page.goBack();
    await page.goBack();
    await sees('Compare 2 runs');
    for (const name of ['main', 'branch'])
      expect(await page.getByRole('checkbox', { name }).isChecked()).toBe(true);
  });

  it('draws the cost frontier in dollars, from the server and from the file', async () => {
    const run = await openRun(main);
    const { points, unit } = compare([run]).holdout.frontier;
    const best = points.filter(({ onFrontier }) => onFrontier);
    expect([unit, best[0].label, best[0].cost]).toEqual(['usd', 'cheap', expect.closeTo(0.01, 9)]);
    expect(best.length).toBeLessThan(points.length);
    writeFileSync(join(home, 'run.html'), renderHtml([{ run, report: report(run) }]));
    for (const url of [(await viewing(main)).url, pathToFileURL(join(home, 'run.html')).href]) {
      const { page, click, sees } = await open(url);
      await click('link', 'Compare agents');
      await click('button', /held out/);
      await sees('cost of a task');
      const rows = await page
        .getByRole('region', { name: 'On the frontier' })
        .locator('tbody tr')
        .allInnerTexts();
      expect(rows.map((text) => text.trim().split(/\s+/).slice(0, 4))).toEqual(
        best.map(({ label, tries, cost, reliability }) => [
          label,
          `${tries}`,
          expect.toSatisfy((text) => Math.abs(Number(/^\$(.+)/.exec(text)[1]) - cost) < 0.001),
          reliability.toFixed(3),
        ]),
      );
      expect(await page.getByRole('link', { name: /, up to \d/ }).count()).toBe(points.length);
      const [left, right] = await Promise.all(
        ['cheap', 'dear'].map((name) => page.getByRole('link', { name: `${name}, up to 1` }).boundingBox()),
      );
      expect(left.x).toBeLessThan(right.x);
    }
  });

  it('comes back to the same place in a long page, and tells long names apart', async () => {
    const long = (i) =>
      `billing/refunds/partial-refund-of-an-order-${i}-that-was-paid-with-two-cards-and-a-voucher`;
    const many = tasks(40, 2).map((task, i) => ({ ...task, id: long(i + 1) }));
    const run = madeUpRun({ tasks: many }, ({ task, repeat }) => ({ id: `${/\d+/.exec(task)}-${repeat}` }));
    const { page, click, sees } = await open((await viewing(stored(home, 'long', run))).url);
    const cutNames = () =>
      page.evaluate(() =>
        [...document.querySelectorAll('main tbody th, main tbody th *')].flatMap((box) =>
          box.clientWidth > 0 && box.scrollWidth > box.clientWidth + 1 ? box.textContent : [],
        ),
      );
    await click('button', 'Show 10 more');
    const link = page.getByRole('link', { name: long(38) });
    await link.scrollIntoViewIfNeeded();
    const top = await page.evaluate(() => scrollY);
    expect([top > 500, await cutNames()]).toEqual([true, []]);
    await link.click();
    await sees(/^2 trials$/);
    expect([await page.evaluate(() => scrollY), await cutNames()]).toEqual([0, []]);
    await page.goBack();
    await link.waitFor();
    await page.waitForFunction((wanted) => scrollY === wanted, top);
  });

  it("keeps results in sight beside a long name, and lists a run's commit and its probe's hits apart", async () => {
    const id = 'refund-of-an-order-that-was-paid-with-two-cards-and-a-voucher-from-abroad';
    const { dir, cli } = project({
      'agent.mjs': `export default () => globalThis.seatrialTool(async function look() { return 'fine'; })().catch(() => 'oops');`,
      'seatrial.yaml': JSON.stringify({
        agent: { module: './agent.mjs', isolate: false, tools: { hook: true, disposable: true } },
        ...{ trials: 1, epsilon: [0], lambda: [0, 0.001], faults: { use: ['reset'] } },
        tasks: [{ id, input: 'Look.', expect: [{ answer: true, contains: 'fine' }] }],
        never: [{ name: 'oops', answer: true, contains: 'oops' }],
      }),
    });
    expect((await cli(['run', '--out', 'probed'])).code).toBe(1);
    const pair = [{}, failed].map((outcome, at) => {
      const run = madeUpRun({ tasks: [{ id, tags: [], trials: 4 }] }, ({ repeat }) => ({
        id: `${repeat}`,
        ...outcome,
      }));
      const commit = { sha: `${at}`.repeat(40), subject: 'Shorten the prompt', branch: 'main', dirty: false };
      return stored(dir, `run-${at}`, { ...run, header: { ...run.header, id: `id-${at}`, commit } });
    });
    const { page, click, sees } = await open((await viewing([join(dir, 'probed'), ...pair])).url);
    const isCut = (name) =>
      page
        .getByRole('region', { name })
        .last()
        .evaluate((box) => box.scrollWidth > box.clientWidth + 1);
    await sees('1111111 Shorten the prompt');
    await sees(/^0, probe \d+$/);
    for (const name of ['run-0', 'run-1']) await page.getByRole('checkbox', { name }).check();
    await click('link', 'Compare 2 runs');
    await sees('1 fell');
    expect(await isCut('Tasks that changed')).toBe(false);
    await click('link', 'Runs');
    await page.setViewportSize({ width: 390, height: 800 });
    await click('link', /probed/);
    expect(await isCut(`Probe of ${id}`)).toBe(false);
  });

  it("starts each step's pane at its top, and keeps the case of a path in a reason", async () => {
    const reason = 'src/agent.mjs exited with code 1';
    const run = madeUpRun({ tasks: tasks(1, 1) }, () => ({ id: 'one', ...failed, reason }));
    const steps = [1, 2].map((index) => ({
      ...blankStep,
      ...{ index, kind: 'tool', name: 'look', occurrence: index, result: `line ${index}\n`.repeat(200) },
    }));
    const { url } = await viewing(stored(home, 'steps', run, () => steps));
    const { page, click, sees } = await open(`${url}/trial/one?step=1`);
    const pane = page.getByRole('region', { name: 'This step' });
    await pane.evaluate((box) => box.scrollTo(0, 400));
    expect(await pane.evaluate((box) => box.scrollTop)).toBe(400);
    await click('button', 'Next step');
    await sees('Step 2 of');
    expect(await pane.evaluate((box) => box.scrollTop)).toBe(0);
    expect(await page.locator('.story').innerText()).toBe(reason);
  });

  it('follows an imported file that changes, and gives it no figure for resources that it lacks', async () => {
    const csv = (...outcomes) => `task,passed\n${outcomes.map((passed) => `a,${passed}\n`).join('')}`;
    const { dir, write, start } = project({ 'results.csv': csv(true, true, true) });
    const { output } = start(['view', 'results.csv', '--no-open']);
    await until(() => output.stdout.endsWith('\n'));
    const { page, sees } = await open(output.stdout.trim());
    await sees('3 of 3 trials passed');
    write('results.csv', csv(true, false, false, false));
    await page.reload();
    await sees('1 of 4 trials passed');

    write('results.csv', 'task,passed\n"a,true\n');
    expect(await page.getByRole('alert').innerText()).toMatch(/^results\.csv/);

    const oneCall = madeUpRun({ tasks: tasks(2, 3) }, () => ({
      actions: ['respond'],
      resources: { durationMs: null, modelCalls: 1, errors: null, callLatencyMs: null },
    }));
    const untimed = await open((await viewing(stored(dir, 'untimed', oneCall))).url);
    await untimed.sees('The twelve metrics');
    expect(await untimed.textOf('main')).toMatch(/Resources\s+Not measured/);
  });

  it('words harm so that higher is better', async () => {
    const { sees, textOf } = await open((await viewing(main)).url);
    await sees('0 means that each broke one of high harm');
    expect(await textOf('main')).toMatch(/Mildness of harm\s+(mildness of harm\s+)?0\.000/);
  });
});
