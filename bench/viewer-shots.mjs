// Screenshots of every view of each run, in both themes, at laptop and phone widths. It names any that scrolls sideways.
// node bench/viewer-shots.mjs OUT RUN...    SHOTS=trial,light takes only those with all of these words in their names.
// With ACT=1 it also starts each action, which runs the agent and writes to the run's folder and beside its spec.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { view } from '../dist/index.js';
import { launch } from './viewer-browser.mjs';

const [out, ...runs] = process.argv.slice(2);
const words = process.env.SHOTS?.split(',') ?? [];
const sizes = { laptop: { width: 1366, height: 820 }, narrow: { width: 390, height: 800 } };

mkdirSync(out, { recursive: true });
const viewer = await view(runs);
const browser = await launch();
const { origin, searchParams } = new URL(viewer.url);
const headers = { authorization: `Bearer ${searchParams.get('token')}` };
const ask = async (path) => (await fetch(`${origin}/api/${path}`, { headers })).json();

/** Each is a title, a route, and the buttons to press there. One whose button is absent is left out. */
async function viewsOf({ key, name, purpose, parent }) {
  const run = `run/${key}`;
  if (purpose) return parent ? [] : [[`${name}-${purpose}`, run]];
  const { report } = await ask(`runs/${key}/overview`);
  const attacked = report.agents.find(({ attacks }) => attacks?.example)?.attacks.example;
  const id = report.worst?.severity ? report.worst.trial : (report.causes[0]?.example.trial ?? attacked);
  const [reworded] = (await ask(`runs/${key}/trials?relation=typo`)).rows;
  const trial = `${run}/trial/${id}`;
  const dialogs = [
    ['explain', 'Explain', 'Start'],
    ['replay', /^Replay/, 'Start'],
    ['promote', 'Promote', 'Write the task'],
    ['check', 'Draft a check', 'Try it on every trial'],
  ].flatMap(([title, opener, starter]) => [
    [title, trial, opener],
    process.env.ACT && [`${title}-done`, trial, opener, starter],
  ]);
  return [
    ['run', run],
    ['list', `${run}/trials`],
    ['list-empty', `${run}/trials?text=nothing+has+this`],
    ['error', `${run}/trial/none`],
    id && ['trial', trial],
    id && ['next', trial, 'Next step'],
    id && ['beside', trial, 'Beside a pass'],
    id && ['outcome', `${trial}?step=99999&scale=time`],
    ...(id ? dialogs : []),
    reworded && ['input', `${run}/trial/${reworded.id}?step=0`],
    report.agents.length > 1 && ['compare', `compare/${key}`],
  ]
    .filter(Boolean)
    .map(([title, ...rest]) => [`${name}-${title}`, ...rest]);
}

// Of the runs of one spec, only the latest, and its comparison with the one before.
const all = await ask('runs');
const latest = [...new Map(all.toReversed().map((each) => [`${each.name} ${each.purpose}`, each])).values()];
const sweeps = latest.filter(({ purpose }) => !purpose);
const views = [
  ['runs', 'runs'],
  ['not-found', 'run/none'],
  ...(await Promise.all(latest.map(viewsOf))).flat(),
  ...sweeps.flatMap(({ key, name }) => {
    const before = all.find((each) => each.name === name && !each.purpose && each.key !== key);
    return before ? [[`${name}-compare-runs`, `compare/${before.key}/${key}`]] : [];
  }),
];
/** States that a sound server does not stay in, made by answering the page's requests in its place. */
const states = [
  ['no-runs', 'runs', '**/api/runs', (route) => route.fulfill({ json: [] })],
  ['stopped', 'runs', '**/api/runs', (route) => route.abort()],
  ...sweeps.slice(0, 1).map(({ key }) => ['loading', `run/${key}`, '**/overview', () => {}]),
];

/** The first visit gives the page its token, and the rest only change the fragment. */
const at = (route) => `${page.url().startsWith(origin) ? `${origin}/` : viewer.url.split('#')[0]}#/${route}`;

/** False if a button is not there. */
async function press(page, buttons) {
  const settled = () =>
    page.waitForFunction(
      () =>
        document.querySelector('main') &&
        !document.querySelector('.waiting') &&
        !document.body.textContent.includes('Reading…'),
    );
  await settled();
  for (const name of buttons) {
    const button = page.getByRole('button', { name }).first();
    if (!(await button.count())) return false;
    await button.click();
    await settled();
  }
  return true;
}

async function shoot(page, name) {
  const fullPage = !name.includes('-list-') && !(await page.locator('dialog').count());
  await page.screenshot({ path: join(out, `${name}.png`), fullPage });
  const sideways = await page.evaluate(() =>
    [document.documentElement, ...document.querySelectorAll('.scroll, dialog')]
      .filter(({ scrollWidth, clientWidth }) => scrollWidth > clientWidth + 1)
      .map((box) => box.ariaLabel ?? box.localName),
  );
  console.log(name, sideways.length > 0 ? `scrolls sideways: ${sideways.join(', ')}` : '');
}

const looksOf = (title) =>
  Object.entries(sizes)
    .flatMap(([size, viewport]) =>
      ['light', 'dark'].map((colorScheme) => ({
        name: `${title}-${size}-${colorScheme}`,
        viewport,
        colorScheme,
      })),
    )
    .filter(({ name }) => words.every((word) => new RegExp(word).test(name)));
const isChosen = ([title]) => looksOf(title).length > 0;

async function shootEach(page, title) {
  for (const { name, viewport, colorScheme } of looksOf(title)) {
    await page.setViewportSize(viewport);
    await page.emulateMedia({ colorScheme });
    await shoot(page, name);
  }
}

const page = await browser.newPage();
page.setDefaultTimeout(0);
page.on('pageerror', (error) => console.error(error));
for (const [title, route, ...buttons] of views.filter(isChosen)) {
  await page.setViewportSize(looksOf(title)[0].viewport);
  // By way of an empty view, so that none keeps a dialog or a place from the one before.
  await page.goto(at('run/none'));
  await page.getByText('There is no such run here').waitFor();
  await page.goto(at(route));
  await page.evaluate(() => new Promise(requestAnimationFrame));
  if (await press(page, buttons)) await shootEach(page, title);
}
for (const [title, route, pattern, answer] of states.filter(isChosen)) {
  await page.goto('about:blank');
  await page.route(pattern, answer);
  await page.goto(at(route));
  await page.waitForSelector('main, .problem');
  await shootEach(page, title);
  await page.unrouteAll({ behavior: 'ignoreErrors' });
}
await browser.close();
await viewer.close();
