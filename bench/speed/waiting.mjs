// Agents that mostly wait, as those that call a model do.
import { reservePort } from '../../build/env/services/ports.js';
import { folderWith, seatrial, served, specOf, timedSeatrial } from './bench.mjs';

const sleeper = (seconds) =>
  `export default () => new Promise((resolve) => setTimeout(resolve, ${seconds * 1000}, 'ok'));`;

export async function* manyAtOnce() {
  const [trials, width, wait] = [2000, 200, 4];
  const ideal = (trials / width) * wait;
  for (const [kind, agent] of [
    ['module', { module: './agent.mjs', isolate: false }],
    ['sandboxed command', { command: `sleep ${wait}; echo ok` }],
  ]) {
    const spec = specOf(agent, trials, { concurrency: width, sandbox: agent.command ? 'required' : 'auto' });
    const cwd = folderWith({ 'agent.mjs': sleeper(wait), 'seatrial.json': spec });
    const { seconds } = await timedSeatrial(['run'], cwd, trials);
    yield {
      work: `2,000 trials of a ${kind} that waits ${wait} s, 200 at once, against the ideal`,
      measured: `${seconds.toFixed(1)} s against ${ideal} s`,
      ratio: seconds / ideal,
      atMost: 1.2,
    };
  }
}

/** Runs trials over a queue of its own. Gives the coordinator's time, and its CPU time and Redis's for each trial. */
async function overQueue({ workers, trials, wait }) {
  const { port } = await reservePort();
  const queue = ['--queue', `redis://127.0.0.1:${port}`];
  const redis = await served(['redis-server', '--port', port, '--bind', '127.0.0.1', '--save', ''], /Ready/);
  const cwd = folderWith({
    'agent.mjs': sleeper(wait),
    'seatrial.json': specOf({ module: './agent.mjs', isolate: false }, trials),
  });
  const crew = await Promise.all(
    Array.from({ length: workers }, () =>
      served([...seatrial, 'worker', ...queue, '-j', '4', '--once'], /is waiting/, { cwd }),
    ),
  );
  const { seconds, cpuSeconds } = await timedSeatrial(['run', ...queue], cwd, trials);
  await Promise.all(crew.map(({ ended }) => ended));
  redis.child.kill();
  const perTrialMs = (total) => ((total / trials) * 1000).toFixed(2);
  return {
    seconds,
    coordinatorMs: perTrialMs(cpuSeconds),
    redisMs: perTrialMs((await redis.ended).cpuSeconds),
  };
}

export async function* workers() {
  const one = await overQueue({ workers: 1, trials: 400, wait: 1 });
  const four = await overQueue({ workers: 4, trials: 400, wait: 1 });
  yield {
    work: '400 trials that wait 1 s, on four workers against one',
    measured: `${four.seconds.toFixed(1)} s against ${one.seconds.toFixed(1)} s`,
    ratio: one.seconds / four.seconds,
    atLeast: 3.6,
  };
  const { coordinatorMs, redisMs } = await overQueue({ workers: 2, trials: 20_000, wait: 0 });
  yield {
    work: 'CPU time for each of 20,000 no-op trials over a queue',
    measured: `${coordinatorMs} ms in the coordinator, ${redisMs} ms in Redis`,
  };
}
