import type { z } from 'zod';
import { HarnessError, messageOf } from '../../core/errors.ts';
import { type Json, mapValues, parseJson } from '../../core/json.ts';
import { type CommandLine, commandSchema } from '../../core/schemas.ts';
import { durationSchema, milliseconds, pause, within } from '../../core/time.ts';
import { type Child, describeExit } from '../../env/sandbox/child.ts';
import { filesInCommand, launchOf } from '../../env/sandbox/command-line.ts';
import { reservePort } from '../../env/services/ports.ts';
import {
  type Agent,
  type AgentKind,
  type AgentResult,
  explained,
  restartCommand,
  type ServedApp,
  type SharedOptions,
  type SlotContext,
  type Surroundings,
  type TurnContext,
} from '../agent-kind.ts';
import { type Outcome, WebClient } from './client.ts';
import { addressOf } from './encoding.ts';
import { webOptions } from './options.ts';
import { settle } from './settle.ts';

const options = {
  ...webOptions,
  serve: commandSchema.describe(
    'A web app, started for each trial in the sandbox. It listens on $PORT, which a word of the command may hold too. "url" is the path to ask.',
  ),
  startTimeout: durationSchema.optional().describe('How long "serve" may take to listen. Default: 60s.'),
};

type Options = z.output<z.ZodObject<typeof options>> & SharedOptions;

export const serveAgent: AgentKind<typeof options> = {
  key: 'serve',
  options,
  files: ({ serve }) => filesInCommand(serve).map((use) => ({ ...use, path: ['serve'] })),
  create: (settings, { gateway }) => new ServeAgent(settings, gateway),
};

const ownAddress = /^http:\/\/(?:localhost|127\.0\.0\.1):(\d+|\$PORT|\$\{PORT\})(?=[/?]|$)/;

/** The port of an app that takes no notice of $PORT, and whose `url` therefore names its own. */
export function fixedPortOf({ serve, url = '' }: Partial<Options>): number | undefined {
  return (serve && Number(ownAddress.exec(url)?.[1])) || undefined;
}

/** A refinement for an agent with `serve`. */
export function checkServeAgent(
  { url, reset }: Partial<Options> & { reset?: CommandLine },
  context: z.RefinementCtx,
): void {
  if (reset)
    context.addIssue({
      code: 'custom',
      path: ['reset'],
      message:
        'is for an agent that is already running. "serve" starts a new one for each trial, so remove it.',
    });
  if (url === undefined)
    context.addIssue({
      code: 'custom',
      path: ['serve'],
      message: 'needs "url", the path that takes a message, such as /chat.',
    });
  else if (!url.startsWith('/') && !ownAddress.test(url))
    context.addIssue({
      code: 'custom',
      path: ['url'],
      message:
        'must be a path with "serve", such as /chat. For an app that ignores $PORT, give its own: http://localhost:8000/chat.',
    });
}

/** No shell reads a list or a variable, so there `$PORT` is made a reference. */
export function withPortReferences<
  Settings extends SharedOptions & { serve?: CommandLine; env?: Record<string, string> },
>(settings: Settings): Settings {
  const { serve, env, restart } = settings;
  const referring = (text: string): string => text.replace(/\$PORT\b/g, () => '${PORT}');
  if (!serve) return settings;
  return {
    ...settings,
    serve: Array.isArray(serve) ? serve.map(referring) : serve,
    ...(Array.isArray(restart) && { restart: restart.map(referring) }),
    ...(env && { env: mapValues(env, referring) }),
  };
}

/** How long an app that hung up is given to turn out dead, so that the report can say how it died. */
const dyingMs = 1000;
const checkTimeoutMs = 30_000;

interface Running {
  child: Child;
  client: WebClient;
  scope: Surroundings['scope'];
}

/** A web app that lasts one trial: through every turn, and then while the checks may ask it. */
class ServeAgent implements Agent, ServedApp {
  readonly app = this;
  timedOut = false;
  readonly #options: Options;
  readonly #gateway: SlotContext['gateway'];
  #port: { port: number; release(): void } | undefined;
  #running: Running | undefined;
  /** The latest request. It outlasts a kill, and is sent again if it had no reply. */
  #asking: Promise<Outcome> | undefined;
  /** Aborts when the app is killed. */
  #life = new AbortController();

  constructor(settings: Options, gateway: SlotContext['gateway']) {
    this.#options = settings;
    this.#gateway = gateway;
  }

  get started(): boolean {
    return this.#running !== undefined;
  }

  async reserve(): Promise<Record<string, string>> {
    const fixed = fixedPortOf(this.#options);
    this.#port ??= fixed ? { port: fixed, release: () => {} } : await reservePort();
    return { PORT: String(this.#port.port) };
  }

  async start(surroundings: Surroundings & Pick<TurnContext, 'again'>): Promise<AgentResult | undefined> {
    const { scope, env, cwd, exec, connect, signal } = surroundings;
    const { startTimeout = '60s', limits = {} } = this.#options;
    const serve = restartCommand(this.#options, surroundings) ?? this.#options.serve;
    this.#life = new AbortController();
    const port = this.#port?.port ?? 0;
    const isListening = (): Promise<boolean> =>
      connect(port).then(
        (socket) => Boolean(socket.destroy()),
        (error: unknown) => (error instanceof HarnessError ? Promise.reject(error) : false),
      );
    // Outside the sandbox, some other server would be tested in its place.
    if (await isListening())
      return {
        ending: 'errored',
        reason: `cannot listen on port ${port}, which is in use. Stop what is using it, or have the app read $PORT.`,
        stderr: '',
      };

    const child = await exec({ ...launchOf(serve, scope, cwd, { ...env, PORT: String(port) }), limits });
    const client = this.#running?.client ?? new WebClient(this.#options, () => connect(port));
    this.#running = { child, client, scope };
    const deadline = performance.now() + milliseconds(startTimeout);
    while (child.running && performance.now() < deadline && !signal.aborted) {
      if (await isListening()) return undefined;
      await pause(20);
    }
    const exit = child.running ? undefined : await child.ended;
    await child.kill();
    if (child.overLimit) return this.failure();
    const what = exit
      ? `${describeExit(exit)}${exit.type === 'not-started' ? '' : ' before it listened'}`
      : `did not listen on port ${port} within ${startTimeout}. Have it read $PORT, or name its own port in "url", as in http://localhost:8000/chat`;
    const crashed = exit && exit.type !== 'not-started' && !(exit.type === 'exited' && exit.code === 0);
    // An app that a fault kept from starting has failed. To leave such trials out would flatter it.
    const wasFaulted = this.#gateway.steps.some(({ fault, endMs }) => fault || endMs === null);
    const why = explained(what, child.takeStderr(), child);
    return crashed || wasFaulted
      ? { ending: 'failed', how: exit ? 'crashed' : 'timed-out', ...why }
      : { ending: 'errored', ...why };
  }

  async run(turn: TurnContext): Promise<AgentResult> {
    const { scope, timeoutMs, onStart, again } = turn;
    const unstarted = this.started && again !== 'restarted' ? undefined : await this.start(turn);
    if (unstarted) return unstarted;
    const { child, client } = this.#app;
    onStart();
    const url = this.#urlOf(addressOf(this.#options.url.replace(ownAddress, ''), scope));
    client.resume();
    if (again !== 'restarted' || !this.#asking)
      this.#asking = again === 'redelivered' ? client.askAgain() : client.ask(url, turn);
    const signal = AbortSignal.any([turn.signal, this.#life.signal]);
    const outcome = (await within(this.#asking, timeoutMs, signal))?.value;
    if (this.#life.signal.aborted)
      return { ending: 'failed', reason: 'was killed', stderr: child.takeStderr() };
    if (outcome?.ending === 'answered' || outcome?.ending === 'errored')
      return { ...outcome, stderr: child.takeStderr() };
    if (!outcome) {
      this.timedOut = true;
      client.cancel();
      const why = explained(`timed out after ${timeoutMs / 1000}s`, child.takeStderr(), child);
      return { ending: 'failed', how: 'timed-out', ...why };
    }
    await within(child.ended, dyingMs, signal);
    const own =
      outcome.ending === 'unreached' ? { reason: `stopped answering (${outcome.reason})` } : outcome;
    return (
      (await this.failure({ stderr: '', ...own })) ?? {
        ...own,
        ending: 'failed',
        ...explained(own.reason, child.takeStderr(), child),
      }
    );
  }

  async endTrial(signal: AbortSignal): Promise<void> {
    if (!this.#running) return;
    const { child, client } = this.#running;
    const untilKilled = AbortSignal.any([signal, this.#life.signal]);
    if (child.running && !this.timedOut)
      await settle(this.#options, client.reply, this.#gateway, untilKilled);
  }

  async kill(): Promise<void> {
    this.#running?.client.suspend();
    this.#life.abort();
    await this.#running?.child.kill();
  }

  async failure(
    { answer, stderr }: { answer?: string; stderr: string } = { stderr: '' },
  ): Promise<AgentResult | undefined> {
    const { child } = this.#app;
    if (child.running) return undefined;
    const exit = await child.ended;
    const why = explained(
      `${describeExit(exit)} during the trial`,
      `${stderr}\n${child.takeStderr()}`.trim(),
      child,
    );
    return child.overLimit
      ? { ending: 'failed', how: 'over-limit', reason: child.overLimit, stderr: why.stderr }
      : { ending: 'failed', how: 'crashed', answer, ...why };
  }

  async get(path: string): Promise<{ status: number; body: Json }> {
    const { client, scope } = this.#app;
    const asked = client.get(this.#urlOf(path), { scope }).catch((error: unknown) => {
      throw new Error(`the app stopped answering: ${messageOf(error)}`);
    });
    const reply = (await within(asked, checkTimeoutMs))?.value;
    if (!reply) throw new Error(`the app did not answer GET ${path} in ${checkTimeoutMs / 1000}s`);
    const data = parseJson(reply.text);
    return { status: reply.status, body: data === undefined ? reply.text : data };
  }

  async stop(): Promise<void> {
    const [running, port] = [this.#running, this.#port];
    this.#running = undefined;
    this.#port = undefined;
    this.#asking = undefined;
    this.timedOut = false;
    running?.client.cancel();
    await running?.child.kill();
    port?.release();
  }

  close(): Promise<void> {
    return this.stop();
  }

  get #app(): Running {
    if (!this.#running) throw new HarnessError('the app did not start');
    return this.#running;
  }

  #urlOf(path: string): URL {
    return new URL(`http://localhost:${this.#port?.port}${path}`);
  }
}
