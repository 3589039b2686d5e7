import {
  folderWith,
  here,
  inTurns,
  median,
  seatrial,
  served,
  specOf,
  timed,
  timedSeatrial,
} from './bench.mjs';
import load, { callsEach, streamPauseMs } from './gateway-parts.mjs';

const trials = 200;
const parts = here('gateway-parts.mjs');

export async function* gateway({ rounds }) {
  const service = await served([process.execPath, parts, 'service'], /http:\S+/);
  const proxy = await served([process.execPath, parts, 'proxy', service.said[0]], /http:\S+/);
  const agent = { module: parts, isolate: false, env: { SHOP: '${shop.url}' } };
  const common = { services: { shop: { type: 'http', url: service.said[0] } }, concurrency: 1 };

  const [bare, ours] = await inTurns(
    rounds,
    async () => {
      const began = performance.now();
      for (let trial = 0; trial < trials; trial++) await load({ env: { SHOP: proxy.said[0] } });
      return (performance.now() - began) / 1000;
    },
    async () =>
      (await timedSeatrial(['run'], folderWith({ 'seatrial.json': specOf(agent, trials, common) }), trials))
        .seconds,
  );
  const rate = (seconds) => Math.round((trials * callsEach) / seconds).toLocaleString('en-US');
  yield {
    work: '100,000 calls of 1 KB of JSON each way, recorded, against a bare undici proxy',
    measured: `${rate(ours)} a second against ${rate(bare)}`,
    ratio: bare / ours,
    atLeast: 0.6,
  };

  const streams = { ...common, tasks: [{ input: 'stream' }], expect: [{ answer: true }] };
  const cwd = folderWith({ 'seatrial.json': specOf(agent, 9, streams) });
  await timedSeatrial(['run'], cwd, 9);
  const { stdout } = await timed([...seatrial, 'trials', '--format', 'json'], { cwd });
  const firstMs = median(JSON.parse(stdout).map(({ answer }) => Number(answer)));
  yield {
    work: "A stream's first byte through the gateway, against the pause before its last",
    measured: `${firstMs.toFixed(1)} ms against ${streamPauseMs} ms`,
    ratio: firstMs / streamPauseMs,
    atMost: 0.1,
  };
  for (const { child } of [service, proxy]) child.kill();
}
