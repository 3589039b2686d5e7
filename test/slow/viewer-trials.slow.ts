import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { pathToFileURL } from 'node:url';
import type { Browser } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { browserPath, launch } from '../../bench/viewer-browser.mjs';
import { run } from '../../dist/index.js';
import { project, root, serve } from '../project.fixture.ts';
import { viewing } from '../viewer.fixture.ts';
import { openIn } from './browser-page.fixture.ts';
import { chatDesk, ORDER, scriptedReply } from './chat-desk.fixture.ts';

describe.skipIf(!browserPath)("the viewer's page of a trial (needs chromium on PATH)", () => {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launch();
  });
  afterAll(() => browser?.close());
  const open = (url) => openIn(browser, url);

  it('shows a conversation as the user had it, sets it beside the last green run, and keeps to each budget', async () => {
    let modelCalls = 0;
    const upstream = await serve(async (request, response) => {
      modelCalls++;
      response.setHeader('content-type', 'application/json');
      response.end(JSON.stringify(scriptedReply(await json(request))));
    });
    const desk = project(chatDesk(upstream));
    expect((await desk.run()).trials).toMatchObject([{ outcome: 'passed' }]);
    desk.write('closing.txt', 'Next!');
    const { report, trials } = await desk.run();
    const [location, [{ id }]] = [report.run.location, trials];
    const shown = (await desk.cli(['show', location, id])).stdout;
    expect([shown.includes(ORDER), shown.includes('1234567890123456800')]).toEqual([true, false]);
    desk.write('run.html', (await desk.cli(['report', location, '--format', 'html'])).stdout);

    const served = `${(await viewing(join(desk.dir, location))).url}/trial/${id}`;
    for (const url of [`${pathToFileURL(join(desk.dir, 'run.html')).href}#/run/1/trial/${id}`, served]) {
      const { page, click, sees, textOf } = await open(url);
      await sees('Conversation so far');
      const said = await page.locator('.conversation li').allInnerTexts();
      expect(said.map((text) => text.replace(/\s+/g, ' ')).reverse()).toEqual([
        '1 User I would like a refund.',
        '2 System You are a refund desk.',
        '2 Model {"say":"Which order?"}',
        '3 Agent Which order?',
        '4 User It is my last order.',
        `5 Model refund({"order":"${ORDER}"})`,
        `7 Tool {"order":${ORDER}}`,
        '7 Model {"say":"It is refunded."}',
        '8 Agent It is refunded.',
        '9 User That is all.',
        '10 Model {"say":"CLOSING"}',
        '11 Agent Next!',
      ]);
      await click('option', /^6 POST/);
      await sees('Step 6 of');
      expect((await textOf('region', 'This step')).match(/12345\d+/g)).toEqual(
        expect.toSatisfy((all) => all.length > 1 && all.every((each) => each === ORDER)),
      );

      await click('button', 'Beside a pass');
      await sees('from the last green run');
      await sees('First difference: answer and checks');
      expect(await textOf('region', 'The two steps')).toMatch(/Answer\s+Next!\s+Goodbye\./);
    }

    desk.write('prompt.txt', 'You are a curt refund desk.');
    const { page, click, sees } = await open(served);
    const before = modelCalls;
    await click('button', /^Replay$/);
    await sees('with no call to a model');
    await click('button', 'Start');
    await sees(/^The replay /);
    expect(modelCalls).toBe(before);
    await click('button', 'Close');
    expect(await page.getByRole('button', { name: /^Replay from/ }).count()).toBe(0);
    await click('option', /^11 /);
    await click('button', 'Replay from step 11');
    await sees(
      /on a real model\. It goes live at step 11, or sooner if .* change of prompt\. The whole trial cost \$0\.000/,
    );
    await click('button', 'Start');
    await sees('It left the record at step 2');
    expect(modelCalls).toBe(before + 4);
  });

  it('finds the first difference of a conversation from a pass of one turn', async () => {
    const out = join(project({}).dir, 'run');
    const spec = join(root, 'examples/table-booking/seatrial.yaml');
    const { trials } = await run(spec, {
      out,
      trials: 1,
      agent: ['guessing', 'stubborn'],
      task: ['couple', 'family'],
      probe: false,
    });
    const { url } = await viewing(out);
    for (const [wanted, heading, texts] of [
      [
        'stubborn goal-shift family',
        'a message from the user',
        /step 4.*Sorry, could we make it \w+ instead\?/s,
      ],
      ['guessing missing-field family', 'arguments and state', /step 2.*"people": 2.*"people": 5/s],
      // The guess was right, so all that differs is that it was not told.
      [
        'guessing missing-field couple',
        "the user's request",
        /a table on Friday.*a table for 2 people on Friday/s,
      ],
    ]) {
      const { id } = trials.find(({ agent, condition, task }) => `${agent} ${condition} ${task}` === wanted);
      const { sees, textOf } = await open(`${url}/trial/${id}?view=beside`);
      await sees(`First difference: ${heading}`);
      expect(await textOf('region', 'The two steps')).toMatch(texts);
    }
  });
});
