import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import axe from 'axe-core';
import { describe, expect, it, onTestFinished } from 'vitest';
import { browserPath, launch } from '../../bench/viewer-browser.mjs';
import { madeUpRuns } from '../../src/analysis/history/history.fixture.ts';
import { environment, errored, failed, grid, tasks } from '../../src/analysis/measure/run.fixture.ts';
import { unknownUsage } from '../../src/core/usage.ts';
import { project } from '../project.fixture.ts';
import { stored, viewing } from '../viewer.fixture.ts';

const SUBJECT = '<img src=x onerror=alert(1)> Route by keyword';

/** Eight runs with a condition, tags, errors and a task that comes late. Cost creeps up, and t2 breaks in run 6. */
function keptRuns() {
  const user = project({});
  const runs = madeUpRuns(
    8,
    (at) => ({
      tasks: tasks(at < 3 ? 2 : 3, 6).map((task) => ({ ...task, tags: task.id === 't1' ? [] : ['billing'] })),
      cells: [...grid([0], [0, 0.2]), environment],
      gate: [{ metric: 'pass^3', atLeast: 0.5, lambda: 0.2, tag: 'billing' }],
    }),
    ({ id, condition, task, repeat }, at) => ({
      id: `${id}-${condition}`,
      usage: { ...unknownUsage, usd: 0.01 + at / 2000 },
      ...(task === 't3' && repeat === at ? errored : task === 't2' && at >= 5 && repeat > 1 ? failed : {}),
    }),
  );
  runs[5].header.commit.subject = SUBJECT;
  for (const [at, run] of runs.entries()) stored(user.dir, `kept/${9 - at}/seatrial-run`, run);
  return user;
}

async function open(url) {
  const browser = await launch();
  const page = await browser.newPage({ bypassCSP: true });
  page.setDefaultTimeout(60_000);
  const errors = [];
  page.on('pageerror', (error) => errors.push(error.message));
  onTestFinished(async () => {
    await browser.close();
    expect(errors).toEqual([]);
  });
  await page.goto(url);
  return page;
}

describe.skipIf(!browserPath)('the history page (needs chromium on PATH)', () => {
  it('says what got worse and when, leads from every number to its trials, and fits a phone', async () => {
    const { url, ask } = await viewing(join(keptRuns().dir, 'kept'));
    const page = await open(url);
    await page.getByRole('link', { name: 'History' }).click();
    const findings = await page.locator('.declines').innerText();
    expect(findings).toContain(`task t2 began to fail in run 6 (6cccccc ${SUBJECT}): 6/6 passed, then 1/6`);
    expect(findings).toContain('cost of a trial slid, though no single step was clear');

    const links = await page
      .locator('a[href*="/trials"]')
      .evaluateAll((all) =>
        all.map((link) => [
          link.getAttribute('href'),
          link.getAttribute('title') ?? link.ariaLabel,
          link.textContent,
        ]),
      );
    // Each of 8 runs has 3 figures, 2 totals and 2 or 3 tasks.
    expect(links.length).toBeGreaterThan(8 * 5 + 21);
    for (const [href, label, text] of links) {
      const { total, rows } = (await ask(href.replace('#/run/', '/api/runs/'))).json();
      expect(label).toMatch(new RegExp(`Open ${total} trials$`));
      const passed = rows.filter(({ outcome }) => outcome === 'passed').length;
      if (/^\d+\/\d+$/.test(text)) expect(text).toBe(`${passed}/${total}`);
    }

    await page.addScriptTag({ content: axe.source });
    for (const [colorScheme, width] of [
      ['dark', 390],
      ['light', 1366],
    ]) {
      await page.emulateMedia({ colorScheme });
      await page.setViewportSize({ width, height: 800 });
      const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ['violations'] }));
      expect(violations.map(({ id, nodes }) => `${id}: ${nodes[0].failureSummary}`)).toEqual([]);
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(width);
    }
    await page.locator('.by-run .onset').click();
    await page.getByRole('heading', { name: '18 trials' }).waitFor();
  });

  it('opens from a file, and reaches the trial that failed', async () => {
    const { dir, cli } = keptRuns();
    writeFileSync(join(dir, 'history.html'), (await cli(['history', 'kept', '--format', 'html'])).stdout);
    const page = await open(pathToFileURL(join(dir, 'history.html')).href);
    await page.getByRole('link', { name: 'Open a failed trial' }).click();
    await page.locator('#app').getByText('A check failed.').first().waitFor();
    expect(page.url()).toMatch(/run\/6\/trial\/default-t2/);
  });
});
