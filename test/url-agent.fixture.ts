import { once } from 'node:events';
import { createServer } from 'node:net';
import { project, small } from './project.fixture.ts';

export const shop = { type: 'http', module: './shop.mjs' };
export const tasksFor = (inputs) =>
  inputs.map((id) => ({ id, input: id, expect: [{ answer: true, equals: 'done' }] }));

export function served(spec) {
  return project({
    'shop.mjs': `export default () => () => new Response('done');`,
    'seatrial.json': { ...small, trials: 1, tasks: tasksFor(['go']), ...spec },
  });
}

export async function freePort() {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}
