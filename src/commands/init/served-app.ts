// Finds out whether a watched command is a web app, and how it takes a message.

import { setTimeout as sleep } from 'node:timers/promises';
import { WebClient } from '../../agents/web/client.ts';
import { InputError } from '../../core/errors.ts';
import { isPage } from '../../core/headers.ts';
import type { JsonObject } from '../../core/json.ts';
import type { CommandLine } from '../../core/schemas.ts';
import { portsListenedOn } from '../../core/sockets.ts';
import { clipped } from '../../core/text.ts';
import { within } from '../../core/time.ts';
import { type Child, withLog } from '../../env/sandbox/child.ts';
import { connectLocally } from '../../env/sandbox/process-driver.ts';
import type { SeenCall } from '../../gateway/proxy/wiretap.ts';
import { type Guess, guessesFor, type Route, routesOf, settingsFor } from './app-routes.ts';

/** How a web app was asked. */
export interface WatchedApp {
  path: string;
  /** Its port, if that was not $PORT. */
  ownPort: number | undefined;
  /** The agent's `preset`, `body`, `form` and `output`. */
  settings: JsonObject;
  startMs: number;
}

interface Watching {
  child: Child;
  /** $PORT */
  port: number;
  input: string;
  /** The path that the user gave. */
  url?: string | undefined;
  dir: string;
  calls: readonly SeenCall[];
  startedAt: number;
  signal: AbortSignal;
}

interface Asked {
  app: WatchedApp;
  answer: string;
  durationMs: number;
}

const lookEveryMs = 100;
/** A command may run a server of its own while it works. An app listens, and then makes no call for this long. */
const idleMs = 3000;
const replyMs = 10 * 60_000;

/** Asks the command as a web app, once it listens and is idle. Undefined if it ends first, as a plain command does. */
export async function askApp(watching: Watching): Promise<Asked | undefined> {
  const { child, calls, startedAt, signal } = watching;
  const tried = new Set<number>();
  let [idleSince, known] = [performance.now(), 0];
  while (child.running && !signal.aborted) {
    await within(child.exited, lookEveryMs, signal);
    const ports = (await portsOf(watching)).filter((port) => !tried.has(port));
    if (ports.length === 0 || calls.length > known || calls.some(isWaiting))
      [idleSince, known] = [performance.now(), calls.length];
    if (performance.now() - idleSince < idleMs) continue;
    for (const port of ports) {
      tried.add(port);
      const asked = await askAt(port, watching, idleSince - startedAt);
      if (asked) return asked;
    }
    // One that has had its input and called a model is at work, whatever else it listens for.
    if (child.running && !calls.some(({ provider }) => provider)) {
      const missing = watching.url
        ? `has no route POST ${watching.url}`
        : 'has no route that seems to take a message';
      throw new InputError(
        `the command listens on port ${ports.join(', ')} and ${missing}, so no spec was written. Give the path, as in: seatrial init --url /chat -- COMMAND`,
      );
    }
  }
  return undefined;
}

/** Only a model's call shows work: another may be a stream of events that stays open. */
function isWaiting({ pending, reply, provider }: SeenCall): boolean {
  return (pending || reply?.body.state === 'open') && provider !== undefined;
}

async function portsOf({ child, port }: Watching): Promise<number[]> {
  if (process.platform === 'linux') {
    const ports = portsListenedOn(child.process.pid ?? 0);
    return ports.includes(port) ? [port] : ports;
  }
  return connectLocally(port).then(
    (socket) => (socket.destroy() ? [port] : []),
    () => [],
  );
}

async function askAt(port: number, watching: Watching, startMs: number): Promise<Asked | undefined> {
  const origin = `http://localhost:${port}`;
  for (const route of await routesOf(origin, watching)) {
    const asked = await askRoute(new URL(origin + route.path), route, watching);
    if (!asked) continue;
    const { settings, ...said } = asked;
    return {
      ...said,
      app: { path: route.path, ownPort: port === watching.port ? undefined : port, settings, startMs },
    };
  }
  return undefined;
}

/** Tries each kind of request, but none after the app has made a call: that may have been real work. Undefined if there is no such route. */
async function askRoute(
  url: URL,
  route: Route,
  watching: Watching,
): Promise<(Omit<Asked, 'app'> & { settings: JsonObject }) | undefined> {
  const { child, calls, signal } = watching;
  const before = calls.length;
  let firstProblem: string | undefined;
  for (const guess of guessesFor(route)) {
    const askedAt = performance.now();
    const { client, outcome } = await ask(url, guess, watching);
    signal.throwIfAborted();
    const { reply } = client;
    const isMissing = reply
      ? [404, 405].includes(reply.status) || (reply.status < 300 && isPage(reply.headers))
      : !route.declared && !firstProblem;
    if (isMissing && !route.declared && calls.length === before) return undefined;
    const sent = calls.slice(before).map(({ request }) => Buffer.from(request.body).toString());
    const read =
      reply && (outcome?.ending === 'answered' || (!guess.preset && reply.status < 300))
        ? settingsFor(guess, reply, sent)
        : undefined;
    if (read) {
      const answer = read.answer ?? (outcome?.ending === 'answered' ? outcome.answer : '');
      return { settings: read.settings, answer, durationMs: performance.now() - askedAt };
    }
    firstProblem ??= outcome && 'reason' in outcome ? outcome.reason : 'gave no answer';
    if (!reply || reply.status < 300 || calls.length > before) break;
  }
  // The app's log of the failure may follow its reply.
  await sleep(lookEveryMs);
  const problem = `the app was asked at POST ${url.pathname} and ${clipped(firstProblem ?? '', 600)}\nNo spec was written. If that is the wrong path, give --url. Otherwise write "serve", "url" and "body" by hand.`;
  throw new InputError(withLog(problem, child));
}

async function ask(url: URL, guess: Guess, { input, signal }: Watching) {
  const client = new WebClient(guess, () => connectLocally(Number(url.port)));
  const messages = [{ role: 'user' as const, content: input }];
  const scope = { values: {}, references: { input, 'trial.id': crypto.randomUUID() } };
  const outcome = (
    await within(client.ask(url, { input, messages, conversing: false, scope }), replyMs, signal)
  )?.value;
  client.cancel();
  return { client, outcome };
}

/** The keys of an agent for the app. A port that its command names becomes $PORT. */
export function servedBy(command: CommandLine, { path, ownPort, settings, startMs }: WatchedApp): JsonObject {
  const freed = (text: string): string =>
    ownPort ? text.replace(new RegExp(`(?<=^|[\\s=:])${ownPort}(?=$|\\s)`), '$$PORT') : text;
  const serve = typeof command === 'string' ? freed(command) : command.map(freed);
  const isFixed = ownPort !== undefined && String(serve) === String(command);
  const startMinutes = Math.ceil((4 * startMs) / 60_000);
  return {
    serve,
    url: isFixed ? `http://localhost:${ownPort}${path}` : path,
    ...settings,
    ...(startMinutes > 1 && { startTimeout: `${startMinutes}m` }),
  };
}
