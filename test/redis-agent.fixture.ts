// A scripted agent. Its input names one of the scenes below, or is a list of commands to run.
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { connect } from 'node:net';
import { Redis } from 'ioredis';

const captured = process.env.REDIS_URL ?? '';
const { port, password } = new URL(captured);

const open = (options = {}, url = captured) =>
  new Redis(url, { retryStrategy: null, ...options }).on('error', () => {});
const outcome = (work) => work.catch((error) => error.message.split(' ')[0]);

async function subscribe(protocol) {
  const [hearer, teller] = [open({ protocol }), open()];
  await hearer.subscribe('a', 'b');
  const heard = once(hearer, 'message');
  await teller.publish('b', 'hello');
  return [await heard, await hearer.ping(), await hearer.unsubscribe(), await hearer.get('name')];
}

const scenes = {
  resp2: () => subscribe(2),
  resp3: () => subscribe(3),

  async blocking() {
    const [waiter, other] = [open(), open()];
    const popped = waiter.blpop('jobs', 0);
    while (!(await other.info('clients')).includes('blocked_clients:1'));
    await other.rpush('jobs', 'first');
    const result = await popped;
    waiter.blpop('jobs', 0).catch(() => {});
    while (!(await other.info('clients')).includes('blocked_clients:1'));
    waiter.disconnect();
    while ((await other.info('clients')).includes('blocked_clients:1'));
    return result;
  },

  async inline() {
    const socket = connect(Number(port), '127.0.0.1').setEncoding('utf8');
    socket.write(`GET name\r\nAUTH wrong\r\nAUTH ${password}\r\n\r\nSET a "b c"\nGET a\r\nQUIT\r\n`);
    return (await socket.toArray()).join('').replace(/ .{9,}/g, '');
  },

  /** It leaves without waiting for any reply. */
  async leave() {
    const socket = connect(Number(port), '127.0.0.1');
    socket.write(`AUTH ${password}\r\n${'GET name\r\nINCR n\r\n'.repeat(25)}`);
    await once(socket, 'data');
    socket.destroy();
    return null;
  },

  async cli() {
    const run = (...args) => spawnSync('redis-cli', ['-u', captured, ...args], { encoding: 'utf8' }).stdout;
    return run('incr', 'n') + run('-3', 'hgetall', 'cart');
  },

  async neighbour(env) {
    const own = new URL(await (await fetch(env.DIRECT)).text());
    const other = new URL(await (await fetch(`${env.DIRECT}/other`)).text());
    const knock = async (url) =>
      (
        await once(open({}, url.href), 'ready').then(
          () => 'in',
          (error) => error.message,
        )
      ).split(' ')[0];
    const results = [await knock(own), await knock(Object.assign(other, { password: own.password }))];
    await fetch(`${env.DIRECT}/done`);
    return results;
  },

  async hang(env) {
    await open().set('left', 'behind');
    await fetch(env.STARTED);
    await new Promise(() => {});
  },
};

/** It connects again when its connection drops. */
async function commands(list) {
  let redis = open();
  const results: unknown[] = [];
  for (const command of list) {
    const [name, ...args] = command.split(' ');
    const result = await outcome(redis.call(name, ...args));
    if (result === 'Connection') redis = open();
    results.push(result);
  }
  return results;
}

export default async ({ input, env }) =>
  JSON.stringify(await (input.startsWith('[') ? commands(JSON.parse(input)) : scenes[input](env)));
