import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import puppeteer from 'puppeteer-core';
import { expect, it, onTestFinished } from 'vitest';
import { onPath } from '../../bench/viewer-browser.mjs';
import { project, root } from '../project.fixture.ts';

const executablePath = onPath('firefox-esr', 'firefox');

// Playwright drives only its own build of Firefox. Puppeteer drives the system's, over WebDriver BiDi.
it.skipIf(!executablePath)('opens the HTML file in Firefox (needs firefox-esr on PATH)', async () => {
  const { dir, cli, write } = project({});
  const spec = join(root, 'examples/refund-desk/seatrial.yaml');
  await cli([
    'run',
    spec,
    '--out',
    'run',
    '--task',
    'whole-order',
    '--trials',
    '6',
    '--epsilon',
    '0',
    '--lambda',
    '0.2',
    '--no-probe',
  ]);
  write('run.html', (await cli(['report', 'run', '--format', 'html'])).stdout);

  const browser = await puppeteer.launch({
    browser: 'firefox',
    executablePath,
    timeout: 0,
    env: { PATH: process.env.PATH, HOME: dir },
  });
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  page.setDefaultTimeout(120_000);
  const errors = [];
  page.on('pageerror', (error) => errors.push(error.message));
  const sees = (text) =>
    page.waitForFunction((wanted) => document.querySelector('#app')?.textContent.includes(wanted), {}, text);
  const click = (selector, text = '') =>
    page.locator(`#app ${selector}${text && `::-p-text(${text})`}`).click();
  const read = (selector, field = 'innerText') => page.$eval(selector, (box, name) => box[name], field);
  await page.setViewport({ width: 1366, height: 800 });
  await page.goto(pathToFileURL(join(dir, 'run.html')).href);

  await sees('Gate failed');
  const failures = await read('[aria-label=Checks] .share');
  await page.$eval('[aria-label=Checks]', (box) => box.scrollIntoView({ block: 'center' }));
  const top = await page.evaluate(() => scrollY);
  await click('[aria-label=Checks] .share');
  await sees('Why it did not pass');
  expect([await read('#app h1'), top > 0]).toEqual([`${failures} trials`, true]);
  await page.evaluate(() => history.back());
  await page.waitForFunction((wanted) => Math.abs(scrollY - wanted) < 1, {}, top);

  await click('a', 'Open the trial');
  await sees('The agent received');
  await page.keyboard.press(']');
  await sees('2 changes so far');
  expect(await read('.change')).toMatch(/refunds row inserted.*order_id\s+A17/s);
  await click('button', 'Beside a pass');
  await sees('First difference');

  await click('nav a', 'refund-desk');
  await click('a', 'Compare agents');
  await sees('Tasks that changed');
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  await page.select('select[aria-label=Theme]', 'Dark');
  expect(await background()).toBe('rgb(15, 19, 24)');
  await page.select('select[aria-label=Theme]', 'Light');
  expect(await background()).toBe('rgb(245, 246, 248)');
  await page.setViewport({ width: 390, height: 800 });
  await page.waitForFunction(() => document.documentElement.scrollWidth <= 390);
  expect(errors).toEqual([]);
});
