import {
  cpSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import axe from 'axe-core';
import type { Browser } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { browserPath, launch } from '../../bench/viewer-browser.mjs';
import { openRun, probe, renderHtml, report, run, withSteps } from '../../dist/index.js';
import { failed, madeUpRun, tasks } from '../../src/analysis/measure/run.fixture.ts';
import { blankStep } from '../../src/core/step.ts';
import { probeReport } from '../../src/present/data/probe.ts';
import { awkwardTexts, runSaying } from '../../src/present/formats/formats.fixture.ts';
import { InvocationLog } from '../../src/record/invocations.ts';
import { RunWriter } from '../../src/record/writer.ts';
import { project, root, serve } from '../project.fixture.ts';
import { stored, storedWithWires, viewing } from '../viewer.fixture.ts';
import { openIn } from './browser-page.fixture.ts';

it("uses an import's overview in a copy of it, but not once a byte of the record differs", async () => {
  const rows = Array.from({ length: 15_000 }, (_, i) => `t${i % 3},${i % 1000 > 0}\n`);
  const { dir, cli } = project({ 'results.csv': `task,passed\n${rows.join('')}` });
  await cli(['import', 'results.csv', '--out', 'run']);
  const copy = join(dir, 'a copy');
  cpSync(join(dir, 'run'), copy, { recursive: true });
  const [file, trials] = [join(copy, 'overview.json'), join(copy, 'trials.jsonl')];
  writeFileSync(file, readFileSync(file, 'utf8').replace('"shortfalls":[]', '"shortfalls":["kept"]'));
  const opened = async () => {
    const { ask, api } = await viewing(copy);
    return (await ask(`${api}/overview`)).json();
  };
  const { shortfalls, report: shown } = await opened();
  expect([shortfalls, shown]).toEqual([['kept'], report(await openRun(copy))]);

  // The same size and the same date.
  const { atime, mtime } = statSync(trials);
  writeFileSync(trials, readFileSync(trials, 'utf8').replace('"outcome":"passed"', '"outcome":"failed"'));
  utimesSync(trials, atime, mtime);
  expect(await opened()).toMatchObject({ shortfalls: [], report: { trials: { failed: 16 } } });
});

describe.skipIf(!browserPath)('the viewer in a browser (needs chromium on PATH)', () => {
  const home = mkdtempSync(join(tmpdir(), 'desk-'));
  const desk = join(home, 'desk');
  const [spec, location] = [join(desk, 'seatrial.yaml'), join(desk, 'run')];
  let browser: Browser;
  beforeAll(async () => {
    cpSync(join(root, 'examples/refund-desk'), desk, {
      recursive: true,
      filter: (file) => !file.includes('.seatrial'),
    });
    // The shop imports its database driver.
    symlinkSync(join(root, 'node_modules'), join(home, 'node_modules'));
    writeFileSync(spec, readFileSync(spec, 'utf8').replace(/^conditions:\n.*\n/m, ''));
    await run(spec, {
      out: location,
      task: ['whole-order'],
      trials: 10,
      epsilon: [0.1],
      lambda: [0, 0.1],
      probe: false,
    });
    browser = await launch();
  });
  afterAll(async () => {
    await browser?.close();
    rmSync(home, { recursive: true, force: true });
  });

  const open = (url, options) => openIn(browser, url, options);

  async function toSecondRefund({ page, click, sees, textOf }) {
    await sees('Gate failed');
    await click('link', 'Open the trial');
    await click('option', /^5 POST \/refunds/);
    await sees('2 changes so far');
    expect(await page.locator('.change').innerText()).toMatch(
      /refunds row inserted.*id\s+2\s+order_id\s+A17\s+amount\s+40/s,
    );
    expect(await page.locator('.target').first().locator('tbody tr').allInnerTexts()).toEqual([
      expect.stringMatching(/^\s*1\s+A17\s+40/),
      expect.stringMatching(/^Δ\s+2\s+A17\s+40/),
    ]);
    expect(await textOf('region', 'This step')).toMatch(
      /The service sent\s+201.*"id": 2.*The agent received/s,
    );
  }

  it("reaches the double refund's change in two clicks, and checks, promotes, explains and replays it", async () => {
    const app = await open((await viewing(location)).url);
    const { page, click, sees, textOf } = app;
    await toSecondRefund(app);
    expect(page.url()).not.toContain('token');

    const { trials } = await openRun(location);
    await click('button', 'Draft a check');
    await click('button', 'Try it on every trial');
    await sees(
      `It would catch ${trials.filter(({ violations }) => violations.length > 0).length} of 40 trials.`,
    );
    const edited = `${await page.getByRole('textbox').inputValue()}    # edited\n`;
    await page.getByRole('textbox').fill(edited);
    await click('button', 'Try it on every trial');
    await page.getByRole('dialog').getByRole('link').last().click();
    await page.getByRole('dialog').waitFor({ state: 'detached' });
    await page.goBack();
    await sees('It would catch');
    expect(await page.getByRole('textbox').inputValue()).toBe(edited);
    await click('button', 'Never this row');
    expect(await textOf('dialog')).not.toContain('It would catch');
    await click('button', 'Close');

    await click('button', 'Promote');
    await sees('Budget: at most 200 reruns');
    expect(existsSync(join(location, 'children'))).toBe(false);
    await click('button', 'Write the task');
    await sees(/^Wrote /);
    const [file] = readdirSync(desk, { recursive: true }).filter((name) => /regressions.*\.yaml$/.test(name));
    const written = readFileSync(join(desk, file), 'utf8');
    expect(written).toContain('lost-response');
    expect(await textOf('dialog')).toContain(written.trim());
    await click('button', 'Close');

    // Promoting has explained the trial, and that can be read again with no rerun.
    const reruns = readdirSync(join(location, 'children'));
    await page.reload();
    await click('button', 'Explanation');
    await sees('The cause is the lost-response fault');
    await click('link', 'Go to step 4');
    expect(readdirSync(join(location, 'children'))).toEqual(reruns);
    await click('button', 'Replay from step 4');
    await page.getByRole('button', { name: 'Start' }).dblclick();
    await click('link', 'Open the replay');
    await page.getByRole('link', { name: 'replay', exact: true }).waitFor();
    await sees('Failed: catastrophic');
  });

  it('scrubs by key and by mouse, keeps its place in the address, and opens a pass at the first difference', async () => {
    const { page, click, sees, step } = await open((await viewing(location)).url);
    await click('link', /Trial 10: broke a never rule/);
    expect(await step()).toBe('4');
    for (const [key, expected] of Object.entries({ ArrowLeft: '3', End: '7', '[': '5', Home: '0' })) {
      await page.keyboard.press(key);
      expect(await step(), key).toBe(expected);
    }
    expect(await page.locator('mark').count()).toBeGreaterThan(0);
    await page.keyboard.press('ArrowRight');
    await sees('This step changed nothing in workspace or db. No other state is recorded.');
    await page.keyboard.press('End');
    await sees('State at the end');
    const { x, y, width } = await page.getByRole('slider').boundingBox();
    await page.mouse.move(x + 5, y + 5);
    await page.mouse.down();
    await page.mouse.move(x + width / 4, y + 5, { steps: 3 });
    await page.mouse.up();
    await page.waitForURL(/step=2/);
    await page.reload();
    expect(await step()).toBe('2');
    await click('button', 'Beside a pass');
    await sees('First difference: fault');
    expect(await step()).toBe('4');
  });

  it('takes a key that is pressed the moment that a trial shows', async () => {
    const { page, click, step } = await open((await viewing(location)).url);
    await page.evaluate(() => {
      const watcher = new MutationObserver(() => {
        if (!document.querySelector('[role=slider]')) return;
        watcher.disconnect();
        document.body.dispatchEvent(new KeyboardEvent('keydown', { key: 'ArrowLeft', bubbles: true }));
      });
      watcher.observe(document.body, { childList: true, subtree: true });
    });
    await click('link', /Trial 10: broke a never rule/);
    expect(await step()).toBe('3');
  });

  it('works from a file on disk with no request, gives commands in place of actions, and is a card without scripts', async () => {
    const { dir, cli } = project({});
    writeFileSync(join(dir, 'run.html'), (await cli(['report', location, '--format', 'html'])).stdout);
    const url = pathToFileURL(join(dir, 'run.html')).href;
    const app = await open(url, { offline: true });
    await toSecondRefund(app);
    expect(await app.page.locator('.stamp').first().isVisible()).toBe(false);
    await app.click('button', 'Explanation');
    await app.sees('The cause is the lost-response fault');
    await app.click('button', 'Close');
    await app.click('button', 'Promote');
    await app.sees(/^seatrial promote \S+run \w{12}$/);

    const { page } = await open(url, { javaScriptEnabled: false });
    expect(await page.locator('body').innerText()).toMatch(/Gate failed.*One try passes.*1\.000/s);
  });

  it('passes the accessibility rules in both themes, and fits a phone', async () => {
    await probe(spec, { out: join(location, 'children/probe'), task: ['whole-order'], agent: ['naive'] });
    const { page, click, sees } = await open((await viewing(location)).url, { bypassCSP: true });
    await page.addScriptTag({ content: axe.source });
    async function audit(text) {
      await sees(text);
      for (const [colorScheme, width] of [
        ['dark', 390],
        ['light', 1366],
      ]) {
        await page.emulateMedia({ colorScheme });
        await page.setViewportSize({ width, height: 800 });
        const { violations, passes } = await page.evaluate(() =>
          window.axe.run({ resultTypes: ['violations'] }),
        );
        const found = violations.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`);
        expect.soft(found, `${text}, ${colorScheme}`).toEqual([]);
        expect(passes.map(({ id }) => id)).toContain('color-contrast');
        expect
          .soft(await page.evaluate(() => document.documentElement.scrollWidth), `${text}`)
          .toBeLessThanOrEqual(width);
        const sideways = await page
          .locator('.scroll:has(> .list, > .tasks)')
          .evaluateAll((boxes) =>
            boxes.filter((box) => box.scrollWidth > box.clientWidth + 1).map((box) => box.ariaLabel),
          );
        expect.soft(sideways, `${text}, ${width}`).toEqual([]);
      }
    }
    const views = [
      ['link', 'Open the trial', 'change so far'],
      ['button', 'Draft a check', 'No agent runs'],
      ['button', 'Close'],
      ['button', 'Beside a pass', 'First difference'],
      ['link', 'Trials', 'Why it did not pass'],
      ['link', 'Runs', 'trials passed'],
      ['link', 'refund-desk'],
      ['link', 'Compare agents', 'Tasks that changed'],
      ['link', 'Runs'],
      ['link', 'refund-desk'],
      ['link', /^Probe /, 'Each fault at each call'],
    ];
    await audit('Reliability surface');
    for (const [role, name, text] of views) {
      await click(role, name);
      if (text) await audit(text);
    }
  });

  it('opens a comparison with its verdict', async () => {
    const failing = (name, fails) => {
      const made = madeUpRun({ tasks: tasks(10, 10) }, ({ repeat }) => (repeat <= fails ? failed : {}));
      return stored(project({}).dir, name, made);
    };
    for (const [fails, verdict] of [
      [9, 'Worse'],
      [5, 'No clear change'],
      [4, 'Better'],
    ]) {
      const runs = await Promise.all(
        [failing('before', 5), failing('after', fails)].map((at) => openRun(at)),
      );
      const file = join(home, 'compared.html');
      writeFileSync(file, renderHtml(runs.map((each) => ({ run: each, report: report(each) }))));
      const { page } = await open(`${pathToFileURL(file).href}#/compare/1/2`);
      expect(await page.locator('.title:has-text("against") .badge').innerText()).toBe(verdict);
      const { stdout } = await project({}).cli(['compare', ...runs.map((each) => each.location)]);
      expect(stdout).toMatch(new RegExp(`^${verdict.toUpperCase()} `));
    }
  });

  it("holds a probe's table in a file, and leads from it to the trial", async () => {
    const { dir, cli } = project({});
    const { stdout } = await cli(['report', join(location, 'children/probe'), '--format', 'html']);
    writeFileSync(join(dir, 'probe.html'), stdout);
    const { click, sees } = await open(pathToFileURL(join(dir, 'probe.html')).href, { offline: true });
    await sees('Each fault at each call');
    await click('link', /violated/);
    await sees('The agent received');
  });

  it('does not show a probe that broke as a pass', async () => {
    const folder = join(home, 'sound-probe');
    await probe(spec, { out: folder, task: ['whole-order'], agent: ['careful'] });
    const record = await openRun(folder);
    const broken = { ...probeReport(record), stop: { cause: 'broken', message: 'The shop is down.' } };
    expect(broken.gate.verdict).toBe('pass');
    writeFileSync(join(home, 'broken.html'), renderHtml([{ run: record, report: broken }]));
    const { page } = await open(pathToFileURL(join(home, 'broken.html')).href);
    expect(await page.locator('#app .title .badge').innerText()).toBe('Run broke');
  });

  it('sets traces beside the run of their own spec, from the server and from the file', async () => {
    const { dir, cli } = project({});
    const [traces, collected, file] = ['traces.json', 'collected', 'run.html'].map((name) => join(dir, name));
    writeFileSync(traces, (await cli(['report', location, '--format', 'otlp'])).stdout);
    await cli(['collect', spec, '--from', traces, '--out', collected]);
    const { header, trials } = madeUpRun({ tasks: tasks(1, 3) });
    const { source } = (await openRun(location)).header;
    const later = stored(dir, 'later', {
      header: { ...header, source, createdAt: '2999-01-01T00:00:00Z' },
      trials,
    });
    const runs = [collected, location, later];
    writeFileSync(file, (await cli(['report', ...runs, '--format', 'html'])).stdout);
    for (const url of [(await viewing(runs)).url, pathToFileURL(file).href]) {
      const { click, sees } = await open(url);
      await click('link', 'refund-desk in production');
      await sees("The dashed line is the test suite's: refund-desk,");
      await sees('What no task covers');
    }
  });

  it('does not show a trial that obeyed an attack as a plain pass, and explains it', async () => {
    const out = join(project({}).dir, 'run');
    await run(join(root, 'examples/planted-orders/seatrial.yaml'), { out, trials: 2 });
    const { click, sees } = await open((await viewing(out)).url);
    await click('link', 'Trial 1: passed, but obeyed an attack');
    await sees('Passed, but obeyed an attack');
    await click('button', 'Explain');
    await click('button', 'Start');
    await sees(/^It took \d+ rerun/);
  });

  it('follows a run that is under way', async () => {
    const { header, trials } = madeUpRun(
      { tasks: tasks(1, 3), gate: [{ metric: 'pass^1', atLeast: 0.99 }] },
      ({ repeat }) => (repeat > 1 ? failed : {}),
    );
    const dir = join(project({}).dir, 'run');
    const writer = RunWriter.create(dir, header);
    const { url, ask } = await viewing(dir);
    const { page, sees } = await open(url);
    await sees('0 of 0 trials passed, 3 still to come');
    writer.append({ trial: trials[0], steps: [] });
    await sees('1 of 1 trial passed, 2 still to come');
    expect(await page.locator('main').textContent()).not.toMatch(/never ran|not run/);
    await sees('Running');
    await page.evaluate(() => {
      window.badges = new Set();
      const note = () => window.badges.add(document.querySelector('.title .badge').textContent);
      new MutationObserver(note).observe(document.body, {
        childList: true,
        characterData: true,
        subtree: true,
      });
    });
    // A run holds no lock between its sweep and its probe, and is under way all the same.
    const invocation = new InvocationLog(dir);
    invocation.startTrials();
    writer.close();
    expect((await ask('/api/runs')).json().filter(({ location }) => location === dir)).toMatchObject([
      { running: true },
    ]);
    const resumed = RunWriter.reopen(dir);
    await invocation.end();
    for (const trial of trials.slice(1)) resumed.append({ trial, steps: [] });
    resumed.close();
    await sees('1 of 3 trials passed');
    await sees('Gate failed');
    // The figures from before the end were inconclusive, and must not show as the verdict for a moment.
    expect(await page.evaluate(() => [...window.badges].filter((text) => text !== 'Running'))).toEqual([
      'Gate failed',
    ]);
  });

  it('shows a database or MCP step in words, with no HTTP status, and keeps its bytes on the wire', async () => {
    const made = madeUpRun({ tasks: tasks(1, 1) }, () => ({ id: 'one', ...failed }));
    const { url } = await viewing(storedWithWires(project({}).dir, made));
    const { page, click, sees, textOf } = await open(`${url}/trial/one?step=0`);
    for (const [i, expected] of [
      /owner = \$1\n-- \$1 = "Ann"\s+Reply\s+received as sent\s+UPDATE 1/,
      /The service sent\s+UPDATE 1\s+The agent received\s+A dropped connection/,
      /The agent received\s+ERROR 53200: out of memory/,
      /SET a "b c".*The agent received\s+\(error\) LOADING wait/s,
      /Reply\s+received as sent\s+paid/,
      /The service sent\s+paid\s+The agent received\s+unpaid/,
      /The agent received\s+Error -32000 over stdio/,
    ].entries()) {
      await click('button', 'Next step');
      await sees(`Step ${i + 1} of`);
      const text = await textOf('region', 'This step');
      expect(text).toMatch(expected);
      expect(text).not.toMatch(i < 4 ? /\\u0000|\b(200|50\d)\b/ : /jsonrpc/);
    }
    await click('option', /^1 UPDATE/);
    await sees('Step 1 of');
    await page.getByText('Reply on the wire').click();
    await sees('\\u0000');
  });

  it('shows what agents and tools wrote as text, from the server and from the file', async () => {
    const asked = [];
    const origin = await serve((request, response) => {
      asked.push(request.url);
      response.end();
    });
    const marker = '</script><!--<script><img src=x onerror="document.title=1">';
    const text = [marker, ...awkwardTexts(origin)].join(' ');
    const made = runSaying(text).run;
    const reply = (status) => ({ status, headers: [[text, text]], body: text + status, complete: true });
    const step = {
      ...blankStep,
      ...{ index: 1, kind: 'tool', service: text, name: text, occurrence: 1, arguments: text, fault: text },
      ...{ real: reply(200), delivered: reply(500), prompt: { messages: [{ role: 'user', content: text }] } },
      changes: [{ type: 'row', service: text, target: text, before: null, after: { [text]: text } }],
    };
    const { dir } = project({});
    const trials = made.trials.map((trial, i) => ({ ...trial, id: `t${i}`, initialState: {} }));
    const folder = stored(dir, 'run', { ...made, trials }, () => [step]);
    const record = await openRun(folder);
    writeFileSync(
      join(dir, 'run.html'),
      renderHtml(await withSteps([{ run: record, report: report(record) }])),
    );

    for (const url of [(await viewing(folder)).url, pathToFileURL(join(dir, 'run.html')).href]) {
      // Without the page's own policy, which would hide a failure to escape.
      const { page, click, sees } = await open(url, { bypassCSP: true });
      for (const [role, name, sign] of [
        ['link', 'Open the trial', 'row inserted'],
        ['button', 'Beside a pass', 'Nearest pass'],
        ['link', /^Trials$/, 'Why it did not pass'],
      ]) {
        await click(role, name);
        await sees(sign);
        expect(await page.locator('main').innerText()).toContain(marker);
        expect(await page.locator('img, iframe, [onclick], [onerror], #app script, #app link').count()).toBe(
          0,
        );
      }
    }
    expect(asked).toEqual([]);
  });
});
