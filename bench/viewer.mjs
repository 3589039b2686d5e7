// How long the viewer takes to open a run of 100,000 trials, and to scrub a trial of 1,000 steps, in Chromium.
// The records are the demo's own, repeated. node bench/viewer.mjs [FOLDER] keeps them in that folder for the next time;
// "open" or "scrub" after it times only that.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { writeSteps } from '../build/record/steps.js';
import { demo, openRun } from '../dist/index.js';
import { launch } from './viewer-browser.mjs';

const [TRIALS, STEPS] = [100_000, 1000];
const cli = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));
const dir = resolve(process.argv[2] ?? mkdtempSync(join(tmpdir(), 'viewer-')));
mkdirSync(dir, { recursive: true });
process.chdir(dir);

function folderLike(seed, name, design, trials) {
  mkdirSync(join(name, 'steps'), { recursive: true });
  cpSync(join(seed.location, 'bodies'), join(name, 'bodies'), { recursive: true });
  writeFileSync(join(name, 'trials.jsonl'), trials.map((trial) => `${JSON.stringify(trial)}\n`).join(''));
  const header = { ...seed.header, name, design: { ...seed.header.design, ...design } };
  writeFileSync(join(name, 'run.json'), JSON.stringify(header));
}

const copiesOf = (seed) => Array.from({ length: Math.ceil(TRIALS / seed.trials.length) }, (_, copy) => copy);

function writeWide(seed) {
  const copies = copiesOf(seed);
  const tasks = copies.flatMap((copy) =>
    seed.header.design.tasks.map((task) => ({ ...task, id: `${task.id}-${copy}` })),
  );
  const trials = copies.flatMap((copy) =>
    seed.trials.map((trial) => ({ ...trial, id: `${trial.id}${copy}`, task: `${trial.task}-${copy}` })),
  );
  folderLike(seed, 'wide', { tasks }, trials);
}

/** As many outcomes in another tool's table, imported by the command line. */
async function importWide() {
  const seed = await openRun('seed');
  const rows = copiesOf(seed).flatMap((copy) =>
    seed.trials.map(({ task, agent, outcome }) => `${task}-${copy},${agent},${outcome === 'passed'}\n`),
  );
  writeFileSync('wide.csv', `task,agent,passed\n${rows.join('')}`);
  rmSync('imported', { recursive: true, force: true });
  execFileSync(process.execPath, [cli, 'import', 'wide.csv', '--out', 'imported']);
  return 'imported';
}

function copyWide() {
  rmSync('copied', { recursive: true, force: true });
  cpSync('wide', 'copied', { recursive: true });
  return 'copied';
}

/** A model call and a write, over and over, so that the prompt and the table both grow. */
async function writeLong(seed) {
  const base = seed.trials.find(({ violations }) => violations.length > 0);
  const recorded = await seed.steps(base);
  const write = recorded.find(({ changes }) => changes.length > 0);
  const ask = recorded[write.toolCall.askedAt - 1];
  const messages = [...ask.prompt.messages];
  const steps = Array.from({ length: STEPS }, (_, i) => {
    const when = { index: i + 1, startMs: 10 * i, endMs: 10 * i + 8 };
    if (i % 2 === 0) return { ...ask, ...when, prompt: { ...ask.prompt, messages: [...messages] } };
    messages.push(
      { role: 'assistant', content: ask.completion.text, toolCalls: ask.completion.toolCalls },
      { role: 'tool', content: `{"id":${i}}` },
    );
    const changes = write.changes.map((change) => ({ ...change, after: { ...change.after, id: i } }));
    return { ...write, ...when, changes, ...(i % 50 !== 1 && { fault: null, delivered: write.real }) };
  });
  const trial = { ...base, id: 'long', resources: { ...base.resources, steps: STEPS } };
  folderLike(seed, 'long', {}, [trial]);
  writeSteps('long', trial, steps, []);
}

/** Starts the command line, and gives the work its address and a new page. */
async function viewing(run, work) {
  const page = await browser.newPage({ viewport: { width: 1366, height: 820 } });
  page.setDefaultTimeout(0);
  const started = performance.now();
  const child = spawn(process.execPath, [cli, 'view', run, '--no-open'], {
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  try {
    const url = String(await once(child.stdout, 'data')).trim();
    return await work(page, url, () => Math.round(performance.now() - started));
  } finally {
    child.kill();
    await Promise.all([page.close(), once(child, 'close')]);
  }
}

const open = (run) =>
  viewing(run, async (page, url, elapsed) => {
    const serving = elapsed();
    await page.goto(url);
    await page.waitForSelector('h1');
    const name = elapsed();
    await page.waitForSelector('.tiles, .reading');
    const counts = elapsed();
    await page.waitForSelector('.tiles');
    return {
      'serving, ms': serving,
      'name, ms': name,
      'first counts, ms': counts,
      'every figure, ms': elapsed(),
    };
  });

async function scrub(page, url, elapsed) {
  await page.goto(`${url}/trial/long?step=0`);
  await page.waitForSelector('.target');
  const opened = elapsed();
  const session = await page.context().newCDPSession(page);
  await session.send('Performance.enable', { timeDomain: 'threadTicks' });
  const busy = async () =>
    Object.fromEntries(
      (await session.send('Performance.getMetrics')).metrics.map(({ name, value }) => [name, value]),
    );
  const before = await busy();
  const frames = await page.evaluate(async (steps) => {
    const times = [];
    for (let i = 0; i < steps; i++) {
      const start = performance.now();
      document.body.dispatchEvent(new KeyboardEvent('keydown', { key: 'ArrowRight', bubbles: true }));
      await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
      times.push(performance.now() - start);
    }
    return times.sort((a, b) => a - b);
  }, STEPS);
  const after = await busy();
  const cpu = (name) => (1000 * (after[name] - before[name])) / STEPS;
  const reached = await page.getByRole('slider').getAttribute('aria-valuenow');
  if (reached !== `${STEPS}`) throw new Error(`the scrub ended at step ${reached}`);
  const tenths = (ms) => Number(ms.toFixed(1));
  return {
    'open, ms': opened,
    'CPU a step, ms': tenths(cpu('TaskDuration')),
    script: tenths(cpu('ScriptDuration')),
    layout: tenths(cpu('LayoutDuration') + cpu('RecalcStyleDuration')),
    'key to frame p50, ms': tenths(frames[STEPS * 0.5]),
    'p95, ms': tenths(frames[STEPS * 0.95]),
  };
}

if (!existsSync('long')) {
  const seed = await (existsSync('seed') ? openRun('seed') : demo({ out: 'seed', probe: false }));
  writeWide(seed);
  await writeLong(seed);
}
rmSync('wide/overview.json', { force: true });
const browser = await launch();
if (process.argv[3] !== 'scrub') {
  // The browser's first page is slow for reasons of its own.
  await open('seed');
  console.table({
    '540 trials': await open('seed'),
    '100,440 trials, with no overview.json': await open('wide'),
    '100,440 trials, with it': await open('wide'),
    '100,440 trials, copied': await open(copyWide()),
    '100,440 trials, imported': await open(await importWide()),
  });
}
if (process.argv[3] !== 'open') console.table({ '1,000 steps': await viewing('long', scrub) });
await browser.close();
if (!process.argv[2]) rmSync(dir, { recursive: true });
