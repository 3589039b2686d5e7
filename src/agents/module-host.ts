// The process that a module agent runs in, apart from the harness so that a busy loop can be killed.
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { messageOf } from '../core/errors.ts';
import { parseJson } from '../core/json.ts';
import { clipped } from '../core/text.ts';
import { importFunction } from '../core/user-code.ts';
import { ActivityWatch } from './module-activity.ts';
import type { Activity, AgentContext, FromHost, Outcome, ToHost } from './module-messages.ts';
import { drained } from './module-stream.ts';

const longestMessage = 4000;
/** Where jiti keeps its work. It checks each file there against the source's hash. */
const cacheDir = join(tmpdir(), 'jiti');
const watch = new ActivityWatch();

let agent: (context: AgentContext) => unknown;
let controller = new AbortController();
let lastEnv: Record<string, string> = {};

async function load({
  specifier,
  transpiled,
  servicePorts,
}: Extract<ToHost, { type: 'load' }>): Promise<FromHost> {
  try {
    for (const [name, code] of Object.entries(transpiled)) {
      mkdirSync(cacheDir, { recursive: true });
      writeFileSync(join(cacheDir, name), code);
    }
    agent = await importFunction<AgentContext>(specifier, process.cwd());
    watch.keepOpenHandles(servicePorts);
    const names = existsSync(cacheDir) ? readdirSync(cacheDir).filter((name) => !(name in transpiled)) : [];
    const made = names.map((name) => [name, readFileSync(join(cacheDir, name), 'utf8')]);
    return { type: 'loaded', transpiled: Object.fromEntries(made) };
  } catch (error) {
    return { type: 'unloadable', message: messageOf(error) };
  }
}

async function run({
  input,
  messages,
  env = lastEnv,
  dir,
  mostBytes,
}: Extract<ToHost, { type: 'run' }>): Promise<Outcome> {
  watch.forgetClosedHandles();
  lastEnv = env;
  for (const [name, value] of Object.entries(env)) if (process.env[name] !== value) process.env[name] = value;
  const own = new AbortController();
  controller = own;
  try {
    let readInput = false;
    const context: AgentContext = {
      input,
      messages,
      env: { ...env },
      dir,
      // Making a signal is slow, and most agents never ask for it.
      get signal() {
        return own.signal;
      },
    };
    const watched = new Proxy(context, {
      get(target, key) {
        readInput ||= key === 'input' || key === 'messages';
        return Reflect.get(target, key);
      },
    });
    const value = await agent(watched);
    const text = JSON.stringify((await drained(value, mostBytes)) ?? null);
    if (Buffer.byteLength(text) > mostBytes) return { type: 'oversized' };
    const plain = parseJson(text);
    if (plain === undefined) throw new Error('its answer is nested too deeply, or has too many values');
    return { type: 'returned', value: plain, readInput };
  } catch (error) {
    console.error(error);
    const cause = error instanceof Error && error.cause ? ` (${messageOf(error.cause)})` : '';
    return { type: 'threw', message: clipped(messageOf(error) + cause, longestMessage) };
  }
}

/** After a turn of the event loop, in which promises run on and finished requests let go of their connections. */
async function activity(withinMs: number): Promise<Activity> {
  await nextTurn();
  return watch.activity(withinMs);
}

async function answer(message: Exclude<ToHost, { type: 'abort' | 'exit' }>): Promise<FromHost> {
  if (message.type === 'load') return load(message);
  if (message.type === 'look') return { type: 'looked', activity: await activity(message.withinMs) };
  return { ...(await run(message)), activity: await activity(0) };
}

process.on('message', (message: ToHost) => {
  if (message.type === 'abort') controller.abort(new Error('the trial is over'));
  else if (message.type === 'exit') process.exit(0);
  // With a callback, a closed channel is no error.
  else void answer(message).then((reply) => process.send?.(reply, () => {}));
});
