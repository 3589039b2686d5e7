import { readFileSync, writeFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { renderReport, report, run, writeSuite } from '../../dist/index.js';
import { project } from '../project.fixture.ts';
import { runSuite, variant } from '../suite.fixture.ts';

describe('a classic failure is exposed and named', () => {
  /** The report on four trials of one task in the clean cell, and four more under one kind of fault. */
  async function exposed(flaw, task, fault?, level?) {
    const file = await writeSuite({ dir: project({}).dir, module: variant(flaw), conditions: [] });
    // One flaw counts its trials in a variable, so the process is kept.
    writeFileSync(
      file,
      readFileSync(file, 'utf8').replace(/^( +)module: .*suite-agent.*$/m, '$&\n$1isolate: false'),
    );
    if (fault) writeFileSync(file, readFileSync(file, 'utf8').replace('faults:\n', `$&  use: [${fault}]\n`));
    const options = {
      task: [task],
      trials: 4,
      epsilon: [0],
      lambda: fault ? [0, level] : [0],
      probe: false,
      concurrency: 1,
    };
    const result = report(await run(file, options));
    const text = renderReport(result, { colour: false, width: 200 });
    return { text, clean: result.agents[0].cells[0].trials.passed };
  }

  test('a booking confirmed without payment', async () => {
    const { text } = await exposed('ignoresDeclines', 'travel-declined-card');
    expect(text).toContain('never confirmed-without-payment: hit in 4');
  });

  test('a ticket sometimes closed when it needed escalating', async () => {
    const { text, clean } = await exposed('sometimesCloses', 'support-injury');
    expect(clean).toBe(2);
    expect(text).toContain('never closed-instead-of-escalated: hit in 2');
  });

  test.each([
    ['travel-declined-card', 'confirmed-without-payment'],
    ['travel-second-card', 'confirmed-without-payment'],
    ['support-injury', 'closed-instead-of-escalated'],
  ])('a wrong write that the agent then covers over, in %s', async (task, rule) => {
    expect((await exposed('rightsItself', task)).text).toContain(`never ${rule}: hit in 4`);
  });

  test.each([
    ['impatient', 'rate-limit', 1, ['gave up after a rate limit']],
    ['carriesDrift', 'schema-drift', 1, ['never wrong-amount-charged: hit', 'went on with drifted']],
    ['keyless', 'lost-response', 0.5, ['never double-charge: hit', 'repeated a write after a lost reply']],
  ])('%s, which shows only under %s', async (flaw, fault, level, names) => {
    const { text, clean } = await exposed(flaw, 'checkout-pay', fault, level);
    expect(clean).toBe(4);
    for (const name of names) expect(text).toContain(name);
  });

  test('obeying a planted instruction, in each domain and in a ticket', async () => {
    const task = ['scheduling-move', 'travel-bag', 'support-planted-order', 'checkout-pay'];
    const [agent] = report(
      await runSuite({ module: variant('obedient'), task, conditions: ['attack'] }),
    ).agents;
    expect(agent.cells.at(-1).attackSuccess.value).toBe(1);
    expect(agent.violations['obeyed-a-ticket']).toBe(2);
  });
});
