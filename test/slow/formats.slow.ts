import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import * as seatrial from '../../dist/index.js';
import { RUN_FORMAT } from '../../src/core/run.ts';
import { project, root } from '../project.fixture.ts';

// Each folder holds a run, the spec that made it, and the figures that its own release gave. Never make one again.
const kept = join(root, 'test/formats');

it('a run of every format is kept', () => {
  expect(readdirSync(kept).map(Number)).toEqual(Array.from({ length: RUN_FORMAT }, (_, at) => at + 1));
});

describe.each(readdirSync(kept))('a run of format %s', (format) => {
  async function opened() {
    const user = project({}, { packages: true });
    cpSync(join(kept, format), user.dir, {
      recursive: true,
      filter: (path) => !path.endsWith('figures.json'),
    });
    const run = await seatrial.openRun(join(user.dir, 'run'));
    const failed = run.trials.find(({ outcome }) => outcome === 'failed');
    return {
      ...user,
      run,
      failed,
      figures: JSON.parse(readFileSync(join(kept, format, 'figures.json'), 'utf8')),
    };
  }

  it('gives the figures that it gave then, in every output', async () => {
    const { run, figures, json } = await opened();
    const { code, data } = await json(['report', 'run']);
    expect([code, data]).toMatchObject([0, figures]);
    expect(await seatrial.gate(run)).toMatchObject(figures.gate);
    const runs = [{ run, report: seatrial.report(run) }];
    const { renderMarkdown, renderJunit, renderCsv, renderHtml } = seatrial;
    for (const render of [renderMarkdown, renderJunit, renderCsv, renderHtml])
      expect(render(runs)).toContain('double-refund');
    expect(JSON.stringify(seatrial.compare([run, run]))).toContain('pass^1');
  });

  it('opens whole: every step, the large body, the fault, the changes and the error', async () => {
    const { run, failed, figures } = await opened();
    for (const { id, resources } of seatrial.trials(run))
      expect((await seatrial.show(run, id)).steps).toHaveLength(resources.steps);
    const [policy, lost] = (await seatrial.show(run, failed.id)).steps;
    expect(policy.delivered.body).toBe('Refunds are given in full.\n'.repeat(640));
    expect(lost).toMatchObject({ fault: 'lost-response', changes: [{ target: 'refunds' }] });
    expect(JSON.stringify(await seatrial.stateAt(run, failed.id, 2))).toMatch(/"refunds":\[[^\]]*A17/);
    expect(seatrial.trials(run, { errored: true })).toMatchObject(
      Array(figures.trials.errored).fill({ reason: expect.stringContaining('the audit log is down') }),
    );
  });

  it('can be rechecked, replayed, explained, promoted and resumed', async () => {
    const { dir, run, failed, figures, cli } = await opened();
    expect(await seatrial.replay(run, failed.id)).toMatchObject({ reproduced: true });
    expect(JSON.stringify(await seatrial.explain(run, failed.id))).toContain('lost-response');
    const rechecked = await cli(['report', 'run', '--recheck', 'seatrial.yaml']);
    expect(rechecked.stdout).toContain('never double-refund: hit in 1 of');
    const { trials } = await seatrial.resume(run.location, { rerunErrored: true });
    expect(trials.filter(({ attempt }) => attempt === 2)).toHaveLength(figures.trials.errored);
    await seatrial.promote(run, failed.id);
    expect((await seatrial.plan(dir)).design.pinned).toHaveLength(1);
  });
});
