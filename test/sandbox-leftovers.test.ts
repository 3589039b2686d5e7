import { randomInt } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { until } from './project.fixture.ts';
import { machine, noBubblewrap, processesWith, specOf } from './sandbox.fixture.ts';

/** A time to sleep for, by which the test knows its own processes. */
function uniqueTime() {
  const time = `120.${randomInt(1e9)}`;
  onTestFinished(() => {
    for (const pid of processesWith(time)) process.kill(pid, 'SIGKILL');
  });
  return time;
}

/** Starts a run whose agent hangs, with a child that has left its group. */
async function hangingRun(sandbox, escapee) {
  const time = uniqueTime();
  const made = machine({
    'work/seatrial.json': specOf(
      { command: `(${escapee} sleep ${time} &); exec env -i sleep ${time}` },
      { sandbox },
    ),
    'work/quick.json': specOf({ command: ['echo', 'ok'] }, { sandbox: 'off' }),
  });
  const { child, ended } = made.start(['run']);
  await until(() => processesWith(time).length === 2);
  const [scratch] = readdirSync(made.tmp).filter((name) => name.startsWith('seatrial-'));
  const killWithWatchdog = async () => {
    const watchdogs = processesWith(join(made.tmp, scratch)).filter((pid) =>
      readFileSync(`/proc/${pid}/status`, 'utf8').includes(`PPid:\t${child.pid}\n`),
    );
    expect(watchdogs).toHaveLength(1);
    for (const pid of [...watchdogs, child.pid]) process.kill(pid, 'SIGKILL');
    await ended;
  };
  return { ...made, time, scratch, killWithWatchdog };
}

describe.skipIf(noBubblewrap)('no process outlives its sandbox (needs bubblewrap)', () => {
  it('when the agent ends', async () => {
    const time = uniqueTime();
    const command = `setsid env -i sh -c 'touch up; exec sleep ${time}' & until test -e up; do sleep 0.01; done; echo ok`;
    const { trials } = await machine({ 'work/seatrial.json': specOf({ command }) }).run();
    expect(trials[0].outcome).toBe('passed');
    expect(processesWith(time)).toEqual([]);
  });

  it('when the harness and its watchdog are both killed', async () => {
    const { time, killWithWatchdog } = await hangingRun('required', 'setsid env -i');
    await killWithWatchdog();
    await until(() => processesWith(time).length === 0);
  });
});

describe.skipIf(process.platform !== 'linux')('the next run (needs /proc)', () => {
  it("clears what a dead run left, and nothing of a live run's or a stranger's", async () => {
    const { time, tmp, scratch, run, killWithWatchdog } = await hangingRun('off', 'setsid');
    mkdirSync(join(tmp, 'seatrial-notes'));
    const left = () => [
      processesWith(time).length,
      readdirSync(tmp)
        .filter((name) => name.startsWith('seatrial-'))
        .sort(),
    ];
    await run(['quick.json']);
    await killWithWatchdog();
    expect(left()).toEqual([2, [scratch, 'seatrial-notes'].sort()]);
    await run(['quick.json']);
    expect(left()).toEqual([0, ['seatrial-notes']]);
  });
});
