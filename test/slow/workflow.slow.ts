import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { project, root, serve } from '../project.fixture.ts';

// The shipped workflow's own scripts, run as a runner would, against a stand-in for GitHub's REST API.

const { jobs } = parse(readFileSync(join(root, 'examples/github-actions/seatrial.yml'), 'utf8'));
const steps = Object.values(jobs).flatMap((job) => job.steps);
const BOT = { login: 'github-actions[bot]' };

/** `runs` have an `id`, a `conclusion` and perhaps a `zip`. A path that matches `refuses` gets a 403. */
async function gitHub({ runs = [], comments = [], refuses = /^$/ }) {
  const signed = [];
  const storage = await serve((request, response) => {
    signed.push(request.headers.authorization);
    response.end(runs.find(({ id }) => request.url === `/${id}`).zip);
  });
  const url = await serve(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, 'http://api');
    const query = Object.fromEntries(searchParams);
    const route = `${request.method} ${pathname.replace('/repos/acme/desk/', '')}`;
    const id = Number(/\d+/.exec(route)?.[0]);
    const send = (value, status = 200) => response.writeHead(status).end(JSON.stringify(value));
    if (request.headers.authorization !== 'Bearer made-up' || refuses.test(route)) return send({}, 403);
    if (route === 'GET actions/runs/900') return send({ workflow_id: 7 });
    if (route === 'GET actions/workflows/7/runs') {
      const fits = ({ event = 'push', branch = 'main', conclusion }) =>
        (query.event ?? event) === event &&
        (query.branch ?? branch) === branch &&
        ['completed', conclusion].includes(query.status);
      return send({
        workflow_runs: runs
          .filter(fits)
          .map((run) => ({ id: run.id }))
          .reverse(),
      });
    }
    if (route === `GET actions/runs/${id}/artifacts`) {
      const { zip, expired = false } = runs.find((run) => run.id === id);
      return send({ artifacts: zip && query.name === 'seatrial-run' ? [{ id, expired }] : [] });
    }
    if (route === `GET actions/artifacts/${id}/zip`)
      return response.writeHead(302, { location: `${storage}/${id}` }).end();
    if (route === 'GET issues/12/comments')
      return send(comments.slice((query.page - 1) * query.per_page, query.page * query.per_page));
    if (route === 'POST issues/12/comments')
      return send(comments.push({ id: 5000, user: BOT, ...JSON.parse(await text(request)) }), 201);
    if (route === `PATCH issues/comments/${id}`)
      return send(
        Object.assign(
          comments.find((each) => each.id === id),
          JSON.parse(await text(request)),
        ),
      );
    return send({}, 404);
  });
  return { url, signed };
}

/** One job in `dir`. `step` runs a script by its name, with what earlier ones wrote to GITHUB_ENV. */
function job(dir, api, given = {}) {
  const temp = mkdtempSync(join(dir, '.runner-'));
  const read = (name) => (existsSync(join(temp, name)) ? readFileSync(join(temp, name), 'utf8') : '');
  const context = {
    'github.token': 'made-up',
    'github.event.pull_request.number': '12',
    'github.event.pull_request.head.sha': 'abc1234',
    'runner.temp': temp,
    ...given,
  };
  const filled = (value) => value.replace(/\$\{\{ (\S+) \}\}/g, (_, name) => context[name] ?? '');
  async function step(name, cwd = dir) {
    const { run, env = {}, 'working-directory': own } = steps.find((each) => each.name === name);
    const child = spawn('bash', ['--noprofile', '--norc', '-eo', 'pipefail', '-c', run], {
      cwd: own ? filled(own) : cwd,
      stdio: ['ignore', 'pipe', 'ignore'],
      env: {
        PATH: process.env.PATH,
        SEATRIAL: `${process.execPath} ${join(root, 'dist/cli/main.js')}`,
        RUNNER_TEMP: temp,
        GITHUB_API_URL: api.url,
        GITHUB_SERVER_URL: 'https://github.example',
        GITHUB_REPOSITORY: 'acme/desk',
        GITHUB_RUN_ID: '900',
        GITHUB_ENV: join(temp, 'env'),
        GITHUB_STEP_SUMMARY: join(temp, 'summary'),
        ...Object.fromEntries(
          read('env')
            .split('\n')
            .filter(Boolean)
            .map((line) => line.split('=')),
        ),
        ...Object.fromEntries(Object.entries(env).map(([key, value]) => [key, filled(value)])),
      },
    });
    const [stdout, [code]] = await Promise.all([text(child.stdout), once(child, 'close')]);
    return { code, stdout };
  }
  return { step, read, comment: () => step('Post or update the comment', temp) };
}

function zipOf(dir) {
  execFileSync('python3', ['-m', 'zipfile', '-c', '../artifact.zip', '.'], { cwd: dir });
  return readFileSync(join(dir, '../artifact.zip'));
}

describe('the baseline', () => {
  const kept = (id, conclusion, fields = {}) => {
    const { dir } = project({ 'run/run.json': `${id}` });
    return { id, conclusion, zip: zipOf(join(dir, 'run')), ...fields };
  };
  async function fetched(state, given) {
    const api = await gitHub(state);
    const { step, read } = job(project({}).dir, api, given);
    return {
      ...(await step("Fetch main's last green run")),
      id: read('baseline/run.json'),
      signed: api.signed,
    };
  }

  it("is main's last green push whose artifact is kept, and the token does not follow it to storage", async () => {
    const runs = [
      kept(8, 'success'),
      kept(9, 'success'),
      kept(10, 'success'),
      kept(11, 'success', { expired: true }),
      kept(12, 'success', { zip: null }),
      kept(13, 'failure'),
      kept(14, 'success', { event: 'pull_request' }),
      kept(15, 'success', { branch: 'next' }),
    ];
    expect(await fetched({ runs })).toMatchObject({ code: 0, id: '10', signed: [undefined] });
    expect((await fetched({ runs }, { 'vars.SEATRIAL_ACCEPTED_RUN': '13' })).id).toBe('13');
    expect((await fetched({ runs }, { 'vars.SEATRIAL_ACCEPTED_RUN': '9' })).id).toBe('10');
  });

  it('is the latest run, with a warning, until one is green', async () => {
    const stdout = expect.stringContaining('::warning::');
    const runs = [kept(1, 'failure'), kept(2, 'failure')];
    expect(await fetched({ runs })).toMatchObject({ code: 0, id: '2', stdout });
    expect(await fetched({})).toMatchObject({ code: 0, id: '', stdout });
  });

  it.each([/runs\/900/, /workflows/, /1\/artifacts/, /zip/])(
    'is not passed over when GitHub refuses %s',
    async (refuses) => {
      const { code, id } = await fetched({ runs: [kept(1, 'success')], refuses });
      expect([code > 0, id]).toEqual([true, '']);
    },
  );
});

it("keeps one comment up to date, with the agent's text as text", async () => {
  const awkward = '$(touch ran) `touch ran` "\\ @everyone <!-- EOF';
  const { dir, cli, write } = project({
    'agent.mjs': "export default () => 'done';",
    'seatrial.yaml': {
      agent: { module: './agent.mjs', isolate: false },
      tasks: [{ id: 'refund', input: 'Go.', expect: [{ answer: true, equals: 'done' }] }],
      trials: 12,
      epsilon: [0],
      gate: [{ metric: 'pass^1', baseline: true }],
    },
  });
  await cli(['run', '--out', 'main']);
  // Other people's comments fill the first page, and one of them begins like ours.
  const others = Array.from({ length: 120 }, (_, id) => ({
    id,
    user: { login: 'ann' },
    body: '<!-- seatrial --> Hm.',
  }));
  const comments = structuredClone(others);
  const api = await gitHub({
    runs: [{ id: 1, conclusion: 'success', zip: zipOf(join(dir, 'main')) }],
    comments,
  });
  async function pushed() {
    execFileSync('rm', ['-rf', 'seatrial-run'], { cwd: dir });
    const { step, read, comment } = job(dir, api);
    await step("Fetch main's last green run");
    const { code } = await step('Run the gate');
    expect([(await step('Write the summary')).code, (await comment()).code]).toEqual([0, 0]);
    expect(comments).toEqual([
      ...others,
      { id: 5000, user: BOT, body: expect.stringContaining(read('summary')) },
    ]);
    expect(read('ran')).toBe('');
    return { code, body: comments.at(-1).body };
  }

  expect(await pushed()).toEqual({
    code: 0,
    body: expect.stringMatching(/PASS.*last green run, number 1.*For abc1234/s),
  });
  write('agent.mjs', `export default () => ${JSON.stringify(awkward)};`);
  const failed = await pushed();
  expect(failed).toEqual({
    code: 1,
    body: expect.stringMatching(/^<!-- seatrial -->\n\n## ❌ FAIL.*\$\(touch ran\)/s),
  });
  expect(failed.body.replace(/(`+).*?\1(?!`)/g, '')).not.toContain('@everyone');
  write('seatrial.yaml', 'agent: [');
  expect(await pushed()).toEqual({ code: 2, body: expect.stringContaining('gave no report') });

  comments.at(-1).body = '<!-- seatrial --> PASS';
  expect((await job(dir, api).comment()).code).toBe(0);
  expect(comments.at(-1).body).toContain('gave no report');
});
