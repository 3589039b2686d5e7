import { createHash, timingSafeEqual } from 'node:crypto';
import { type Context, Hono, type MiddlewareHandler } from 'hono';
import { HTTPException } from 'hono/http-exception';
import { InputError, messageOf } from '../../core/errors.ts';
import type { Run } from '../../core/run.ts';
import type { Trial } from '../../core/trial.ts';
import { history } from '../../present/data/history.ts';
import { probeReport } from '../../present/data/probe.ts';
import { appFiles } from '../../present/view/app-files.ts';
import { comparisonView } from '../../present/view/comparison.ts';
import { pageOf } from '../../present/view/rows.ts';
import { entriesBefore, headlineOf, type RunEntry } from '../../present/view/runs.ts';
import { trialView } from '../../present/view/trial.ts';
import { openHistory } from '../history.ts';
import { production } from '../production/production.ts';
import type { Catalogue } from './catalogue.ts';
import { firstState, withStepsPreloaded } from './embed.ts';
import type { Jobs } from './jobs.ts';
import type { RunCache } from './run-cache.ts';
import { trialSources } from './trial-sources.ts';

const icon = `<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 20 20'><path d='M2 7q4-5 8 0t8 0M2 14q4-5 8 0t8 0' fill='none' stroke='#3b7de9' stroke-width='2.5' stroke-linecap='round'/></svg>`;

const page = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Seatrial</title>
<link rel="icon" href="data:image/svg+xml,${encodeURIComponent(icon)}">
<link rel="stylesheet" href="app.css">
<script src="app.js" defer></script>
<div id="app"></div>
<noscript>The viewer needs scripts. "seatrial report" prints the same figures.</noscript>
</html>
`;

interface Parts {
  catalogue: Catalogue;
  cache: RunCache;
  jobs: Jobs;
  token: string;
}

export function viewerApp({ catalogue, cache, jobs, token }: Parts): Hono {
  const { script, style } = appFiles();
  const entry = (c: Context): Promise<RunEntry> => catalogue.find(c.req.param('run') ?? '');
  async function subject(c: Context): Promise<[Run, Trial]> {
    const run = await cache.run(await entry(c));
    const id = c.req.query('id');
    const trial = run.trials.find((each) => each.id === id);
    if (!trial) throw new HTTPException(404, { message: 'This run has no such trial.' });
    return [run, trial];
  }

  return new Hono()
    .use(guards(token))
    .get('/', (c) => c.html(page))
    .get('/app.js', (c) => c.body(script, 200, { 'Content-Type': 'text/javascript; charset=utf-8' }))
    .get('/app.css', (c) => c.body(style, 200, { 'Content-Type': 'text/css; charset=utf-8' }))
    .get('/api/runs', async (c) => c.json(await catalogue.entries()))
    .get('/api/runs/:run/overview', async (c) => sent(c, await cache.overview(await entry(c))))
    .get('/api/runs/:run/reading', (c) => sent(c, cache.reading(c.req.param('run'))))
    .get('/api/runs/:run/headline', async (c) =>
      sent(c, headlineOf((await cache.overview(await entry(c))).report)),
    )
    .get('/api/runs/:run/probe', async (c) => sent(c, probeReport(await cache.run(await entry(c)))))
    .get('/api/runs/:run/trials', async (c) =>
      sent(c, pageOf(await cache.rows(await entry(c)), c.req.query())),
    )
    .get('/api/runs/:run/trial', async (c) => {
      const [whole, trial] = await subject(c);
      const run = await withStepsPreloaded(whole, [trial]);
      const earlier = entriesBefore(await entry(c), await catalogue.entries()).map(
        ({ location }) => location,
      );
      return sent(c, await trialView(run, trial, trialSources(run, earlier)));
    })
    .get('/api/runs/:run/states/:hash{[0-9a-f]{64}}', async (c) => {
      const state = firstState(await entry(c), c.req.param('hash'));
      if (!state)
        throw new InputError("the trial's first state is missing or damaged. Copy a run's whole folder.");
      return sent(c, state);
    })
    .get('/api/runs/:run/production', async (c) => {
      const { suite = '', agent } = c.req.query();
      return sent(
        c,
        production(await cache.run(await entry(c)), await cache.run(await catalogue.find(suite)), { agent }),
      );
    })
    .get('/api/compare', async (c) => {
      const runs = (c.req.queries('run') ?? []).map(async (key) => cache.run(await catalogue.find(key)));
      return sent(c, comparisonView(await Promise.all(runs)));
    })
    .get('/api/history', async (c) => {
      const [name, branch] = [c.req.query('name') || undefined, c.req.query('branch') || undefined];
      const { runs, ...caveats } = await openHistory(catalogue.historyFolders(), { name, branch });
      return sent(c, history(runs, caveats));
    })
    .post('/api/runs/:run/budget', async (c) =>
      sent(c, await jobs.budget(...(await subject(c)), await c.req.text())),
    )
    .post('/api/runs/:run/act', async (c) => jobs.start(c, ...(await subject(c)), await c.req.text()))
    .notFound((c) => c.json({ error: 'There is nothing at this address.' }, 404))
    .onError((error, c) =>
      c.json(
        { error: messageOf(error) },
        error instanceof HTTPException ? error.status : error instanceof InputError ? 400 : 500,
      ),
    );
}

/** As `c.json`, whose types cannot follow our recursive ones. */
function sent(c: Context, value: unknown): Response {
  return c.body(JSON.stringify(value), 200, { 'Content-Type': 'application/json' });
}

/** Any port, so that a forwarded one works. A name that a stranger's DNS points at loopback does not. */
const LOOPBACK = /^(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?$/i;

const appPaths = ['/', '/app.js', '/app.css'];

const headers = {
  'Content-Security-Policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  'Cross-Origin-Resource-Policy': 'same-origin',
  'X-Content-Type-Options': 'nosniff',
  'Referrer-Policy': 'same-origin',
  'Cache-Control': 'no-store',
};

/** Refuses other sites' pages, and asks for the token on all but the app's own files, which hold no run's data. */
function guards(token: string): MiddlewareHandler {
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
  return async (context, next) => {
    for (const [name, value] of Object.entries(headers)) context.header(name, value);
    const { host = '', origin, authorization = '' } = context.req.header();
    if (!LOOPBACK.test(host))
      return context.json({ error: 'The viewer answers only at 127.0.0.1 or localhost.' }, 403);
    if (origin !== undefined && origin !== `http://${host}`)
      return context.json({ error: 'The viewer answers only its own pages.' }, 403);
    const given = context.req.query('token') ?? authorization.replace(/^Bearer /, '');
    if (!appPaths.includes(context.req.path) && !timingSafeEqual(digest(given), digest(token)))
      return context.json(
        { error: 'This needs the token of this launch. Open the address that "seatrial view" printed.' },
        403,
      );
    return next();
  };
}
