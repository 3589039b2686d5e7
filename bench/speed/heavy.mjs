// One trial that runs into the default limit on traffic.
import { folderWith, peakAgainstLimit, seatrial, specOf, start } from './bench.mjs';

const files = {
  'agent.mjs': `export default async ({ env }) => {
    for (let call = 0; ; call++) await (await fetch(env.SHOP + '/orders/' + call)).arrayBuffer();
  };`,
  'shop.mjs': `export default ({ env }) => {
    const rows = Array.from({ length: Number(env.ROWS) }, (_, id) => ({ id, note: 'some words here '.repeat(5) }));
    const body = JSON.stringify(rows);
    return () => new Response(body, { headers: { 'content-type': 'application/json' } });
  };`,
};

async function peak(rows, more) {
  const agent = { module: './agent.mjs', timeout: '10m', env: { SHOP: '${shop.url}' } };
  const services = { shop: { type: 'http', module: './shop.mjs', env: { ROWS: String(rows) } } };
  const cwd = folderWith({ ...files, 'seatrial.json': specOf(agent, 1, { services, ...more }) });
  const result = await start([...seatrial, 'run', '--format', 'json'], { cwd }).ended;
  if (!result.stdout.includes('went over limits.traffic'))
    throw new Error(`the trial did not reach its limit:\n${result.stdout.slice(0, 3000)}${result.stderr}`);
  return result;
}

export async function* heavy() {
  const watched = { secrets: { key: 'sk-bench-0123456789' }, never: [{ leaked: 'key' }] };
  yield peakAgainstLimit('Peak memory of a trial with 256 MB of replies of 10 MB', await peak(100_000));
  yield peakAgainstLimit('The same with a secret to look for and hide', await peak(100_000, watched));
  yield peakAgainstLimit('The same in replies of 100 KB', await peak(1000, watched));
}
