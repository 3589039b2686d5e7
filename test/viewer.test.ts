import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  renameSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { openRun, renderHtml, report, view, withSteps } from '../dist/index.js';
import { failed, madeUpRun, tasks } from '../src/analysis/measure/run.fixture.ts';
import { Catalogue } from '../src/commands/viewer/catalogue.ts';
import { readyForViewer } from '../src/commands/viewer/kept-overview.ts';
import { runCache } from '../src/commands/viewer/run-cache.ts';
import { blankStep } from '../src/core/step.ts';
import { withoutLocation } from '../src/present/data/commands.ts';
import { project, serve, until } from './project.fixture.ts';
import { stored, storedWithWires, viewing } from './viewer.fixture.ts';

const call = {
  ...blankStep,
  index: 1,
  kind: 'tool',
  name: 'look',
  occurrence: 1,
  reached: true,
  result: 'ok',
};
const oneFailure = madeUpRun({ tasks: tasks(1, 4) }, ({ repeat }) => ({
  id: `trial${repeat}`,
  ...(repeat === 4 && failed),
}));
oneFailure.header.source = { type: 'import', format: 'table', file: 'results.csv' };
const smallRun = (dir = project({}).dir) => stored(dir, 'run', oneFailure, () => [call]);

it('prints its address, serves the figures of "report", and stops on Ctrl-C', async () => {
  const { dir, start } = project({});
  const expected = report(await openRun(smallRun(dir)));
  const { child, output, ended } = start(['view', join(dir, 'run'), '--format', 'json']);
  await until(() => output.stdout.endsWith('}\n'));
  const { origin, hostname, hash, search } = new URL(JSON.parse(output.stdout).url);
  const overview = await (
    await fetch(`${origin}/api/runs/${hash.split('/').at(-1)}/overview${search}`)
  ).json();
  expect([hostname, overview.report]).toEqual(['127.0.0.1', expected]);
  child.kill('SIGINT');
  expect((await ended).code).toBe(0);
});

it('refuses a run that is not there, and a port that is taken', async () => {
  await expect(view('no-such-run')).rejects.toThrow('there is no run or file called "no-such-run"');
  const port = Number(new URL(await serve(() => {})).port);
  await expect(view(smallRun(), { port })).rejects.toThrow(`cannot listen on port ${port}`);
});

it('tells in words what an agent got from a database or an MCP server, and leaves out what was lost', async () => {
  const { ask, api } = await viewing(storedWithWires(project({}).dir, oneFailure));
  const { conversation } = (await ask(`${api}/trial?id=trial4`)).json();
  expect(conversation.map(({ step, content }) => [step, content])).toEqual([
    [1, 'UPDATE 1'],
    [3, 'ERROR 53200: out of memory'],
    [4, '(error) LOADING wait'],
    [5, 'paid'],
    [6, 'unpaid'],
  ]);
});

describe('guards', () => {
  it('answers only at a loopback name, and only its own pages', async () => {
    const { ask, port, origin } = await viewing(smallRun());
    const status = async (headers) => (await ask('/api/runs', { headers })).status;
    for (const headers of [{}, { origin }, { host: `localhost:${port}` }])
      expect(await status(headers)).toBe(200);
    for (const host of [`other.test:${port}`, '127.0.0.1.other.test', 'localhost.other.test'])
      expect(await status({ host }), host).toBe(403);
    for (const other of ['http://other.test', 'null', 'http://127.0.0.1:1'])
      expect(await status({ origin: other })).toBe(403);
    expect((await ask('/')).headers['content-security-policy']).toContain("default-src 'none'");
  });

  it("needs this launch's token to read and to act, and gives it to nobody", async () => {
    const location = smallRun();
    const [{ ask, api, token }, other] = [await viewing(location), await viewing(location)];
    const body = JSON.stringify({ action: 'check', yaml: 'never: [{ called: look }]' });
    const post = (path, headers) => ask(`${api}/${path}?id=trial4`, { method: 'POST', body, headers });
    const wrong = ['', 'Bearer ', `Bearer ${other.token}`].map((authorization) => ({ authorization }));
    for (const path of ['/api/runs', '/%61pi/runs', `${api}/overview`, `${api}/trial?id=trial4`])
      for (const headers of wrong) expect((await ask(path, { headers })).status, path).toBe(403);
    expect((await ask('/', { headers: wrong[0] })).status).toBe(200);
    for (const path of ['act', 'budget']) {
      for (const headers of wrong) expect((await post(path, headers)).status).toBe(403);
      expect(
        (await post(path, { authorization: `Bearer ${token}`, origin: 'http://other.test' })).status,
      ).toBe(403);
      expect((await ask(`${api}/${path}?id=trial4`)).status).toBe(404);
    }
    const { text } = await post('act', { authorization: `Bearer ${token}` });
    expect(JSON.parse(text.trim().split('\n').at(-1)).result).toMatchObject({
      title: 'It would catch 4 of 4 trials.',
      details: ['3 of them had passed.'],
    });
    for (const path of ['/', '/app.js', '/api/runs']) expect((await ask(path)).text).not.toContain(token);
  });

  it("serves nothing that a path, a link, an id or a hash leads to outside the run's folder", async () => {
    const secretStep = `${JSON.stringify({ ...call, result: 'PRIVATE' })}\n`;
    const { dir } = project({ 'outside.1.jsonl': secretStep, 'state.json': { t: { value: 'PRIVATE' } } });
    const elsewhere = stored(dir, 'elsewhere', {
      ...oneFailure,
      header: { ...oneFailure.header, name: 'PRIVATE' },
    });
    const location = smallRun(dir);
    const hash = 'a'.repeat(64);
    renameSync(join(location, 'steps/trial1.1.jsonl'), join(dir, 'moved'));
    symlinkSync(join(dir, 'outside.1.jsonl'), join(location, 'steps/trial1.1.jsonl'));
    symlinkSync(join(dir, 'state.json'), join(location, 'bodies', hash));
    mkdirSync(join(location, 'children'));
    symlinkSync(elsewhere, join(location, 'children/linked'));
    const real = { status: 200, headers: [], complete: true, body: '', bodyHash: '../../state.json' };
    writeFileSync(join(location, 'steps/trial2.1.jsonl'), `${JSON.stringify({ ...call, real })}\n`);
    const trials = join(location, 'trials.jsonl');
    writeFileSync(trials, readFileSync(trials, 'utf8').replace('"trial3"', '"../../outside"'));

    const { ask, api } = await viewing(location);
    for (const id of ['trial1', 'trial2', '../../outside']) {
      const { steps, missing } = (await ask(`${api}/trial?id=${id}`)).json();
      expect([steps, missing]).toEqual([[], expect.stringContaining("leads outside the run's folder")]);
    }
    const paths = [
      '/../state.json',
      '/%2e%2e/state.json',
      `${api}/states/..%2f..%2fstate.json`,
      `${api}/states/${hash}`,
    ];
    for (const path of [
      ...paths,
      `/api/runs/${encodeURIComponent(elsewhere)}/overview`,
      `/api/compare?run=${elsewhere}`,
    ])
      expect([400, 404], path).toContain((await ask(path)).status);
    const run = await openRun(location);
    const html = renderHtml(await withSteps([{ run, report: report(run) }]));
    for (const text of [html, (await ask('/api/runs')).text, (await ask(`${api}/trial?id=trial4`)).text])
      expect(text.includes('PRIVATE')).toBe(false);

    renameSync(trials, join(dir, 'trials'));
    symlinkSync(join(dir, 'trials'), trials);
    expect((await ask(`${api}/overview`)).status).toBe(400);
    await expect(view(location)).rejects.toThrow("a link out of the run's folder");
  });
});

it("keeps a large run's overview only for as long as its record is the same", async () => {
  const { header, trials } = madeUpRun({ tasks: tasks(1, 15_000) }, ({ repeat }) => (repeat < 4 ? {} : null));
  const location = stored(project({}).dir, 'run', { header, trials });
  const file = join(location, 'overview.json');
  const opened = async () => {
    const { ask, api } = await viewing(location);
    return (await ask(`${api}/overview`)).json().report;
  };
  expect([(await opened()).trials.failed, existsSync(file)]).toEqual([0, true]);
  writeFileSync(file, readFileSync(file, 'utf8').replace('"name":"refunds"', '"name":"kept"'));
  expect((await opened()).run.name).toBe('kept');
  appendFileSync(join(location, 'trials.jsonl'), `${JSON.stringify({ ...trials[0], ...failed })}\n`);
  expect(await opened()).toMatchObject({ run: { name: 'refunds' }, trials: { failed: 1 } });
  writeFileSync(file, '{"proof');
  expect((await opened()).trials.failed).toBe(1);

  // As a run ends, the overview comes from the trials in memory.
  const ended = { ...madeUpRun({ tasks: tasks(1, 15_000) }), location };
  await readyForViewer(ended, report(withoutLocation(ended)));
  expect(await opened()).toMatchObject({ run: { location }, trials: { passed: 15_000 } });
});

it('counts the outcomes so far while it reads a run', async () => {
  const location = smallRun();
  const catalogue = new Catalogue();
  const [key] = await catalogue.add([location], {});
  const seen = [];
  const read = (entry, onRead) =>
    catalogue.read(entry, (...progress) => {
      onRead(...progress);
      seen.push(cache.reading(key));
    });
  const cache = runCache({ read });
  await cache.run(await catalogue.find(key));
  expect([...seen, cache.reading(key)]).toMatchObject([
    { share: 1, marks: { passed: 3, failed: 1 }, first: { id: 'trial4' } },
    null,
  ]);
});

it('embeds failures and their partners first, stays within its limits, and says so', async () => {
  const packed = async (run) => {
    const html = renderHtml(await withSteps([{ run, report: report(run) }]));
    return { html, ...JSON.parse(/id="packed".*?>(.*?)<\/script>/s.exec(html)[1]).runs[0] };
  };
  const made = madeUpRun({ tasks: tasks(40, 10) }, ({ task, repeat }) =>
    task === 't40' && repeat === 10 ? failed : {},
  );
  const { trials, entry } = await packed({ ...made, steps: async () => [call] });
  expect(trials).toHaveLength(300);
  expect([trials[0].trial.outcome, trials[1].trial.id]).toEqual(['failed', trials[0].partner.id]);
  expect(entry.omission).toMatch(/^Of 400 trials, this file holds the steps of 300,/);

  const heavy = await packed({ ...oneFailure, steps: async () => [{ ...call, result: 'x'.repeat(1.5e6) }] });
  expect(heavy.trials.map(({ trial }) => trial.outcome)).toEqual(['failed', 'passed']);
  expect(heavy.html.length).toBeLessThan(8.5e6);
});
