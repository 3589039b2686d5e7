import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { reservePort } from '../../src/env/services/ports.ts';
import { serve, until } from '../project.fixture.ts';
import { served, shop, tasksFor } from '../url-agent.fixture.ts';

describe('a url agent', () => {
  it('at a fixed address runs one trial at a time, and keeps late calls out of the next or says so', async () => {
    const { port } = await reservePort();
    const url = await serve(async (request, response) => {
      const { input } = await json(request);
      if (input.includes('stuck')) return;
      if (input.includes('slow')) {
        await until(() => user.read('out/trials.jsonl') !== '');
        // Time for the next trial to begin, if it wrongly did not wait.
        await sleep(500);
      }
      await fetch(`http://127.0.0.1:${port}/${input}`).catch(() => {});
      response.end('done');
    });
    const user = served({
      agent: { url, timeout: '5s' },
      services: { shop: { ...shop, listen: port } },
      tasks: tasksFor(['1-slow', '2-quick', '3-stuck', '4-quick']),
    });
    const { trials, report } = await user.run(['--out', 'out']);
    expect(trials.map(({ outcome, actions, warnings = [] }) => [outcome, actions, warnings.length])).toEqual([
      ['failed', [], 0],
      ['passed', ['GET /2-quick', 'respond'], 0],
      ['failed', [], 0],
      ['passed', ['GET /4-quick', 'respond'], 1],
    ]);
    expect(report.warnings.join()).toContain('some calls here may belong to that one');
  });

  it('at a fixed address has the calls that follow its reply counted in their own trial', async () => {
    const { port } = await reservePort();
    const url = await serve(async (request, response) => {
      const { input } = await json(request);
      response.end('done');
      await sleep(100);
      await fetch(`http://127.0.0.1:${port}/${input}`);
    });
    const ids = ['a', 'b', 'c'];
    const user = served({
      agent: { url },
      services: { shop: { ...shop, listen: port } },
      tasks: tasksFor(ids),
    });
    const { trials } = await user.run();
    expect(trials.map(({ actions }) => actions)).toEqual(ids.map((id) => [`GET /${id}`, 'respond']));
  });

  it('says so when its fixed address is taken', async () => {
    const url = await serve(() => {});
    const { code, stderr } = await served({
      agent: { url },
      services: { shop: { ...shop, listen: new URL(url).host } },
    }).cli(['run']);
    expect([code, stderr]).toEqual([4, expect.stringContaining('service "shop" cannot listen on')]);
  });
});
