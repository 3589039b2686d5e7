import type { z } from 'zod';
import type { Json } from '../../core/json.ts';
import { commandSchema } from '../../core/schemas.ts';
import { type Placeholder, placeholdersIn, type Scope } from '../../core/template.ts';
import { clipped } from '../../core/text.ts';
import { within } from '../../core/time.ts';
import { filesInCommand, launchOf, privateEnv } from '../../env/sandbox/command-line.ts';
import { runReset } from '../../env/services/reset.ts';
import type {
  Agent,
  AgentKind,
  AgentResult,
  SharedOptions,
  SlotContext,
  TurnContext,
} from '../agent-kind.ts';
import { WebClient } from './client.ts';
import { addressOf } from './encoding.ts';
import { webOptions } from './options.ts';
import type { WebReply } from './request.ts';
import { settle } from './settle.ts';

const options = {
  ...webOptions,
  reset: commandSchema
    .optional()
    .describe(
      'A command that resets an agent that is already running, before each trial. Trials then run one at a time.',
    ),
};

type Options = z.output<z.ZodObject<typeof options>>;

export const urlAgent: AgentKind<typeof options> = {
  key: 'url',
  options,
  files: ({ reset }) => filesInCommand(reset).map((use) => ({ ...use, path: ['reset'] })),
  create: (settings, context) => new UrlAgent(settings, context),
};

/** A refinement for an agent that is already running. */
export function checkUrlAgent(
  { url, env, reset, restart }: Partial<Options> & SharedOptions & { env?: object },
  context: z.RefinementCtx,
): void {
  const add = (key: string, message: string): void =>
    context.addIssue({ code: 'custom', path: [key], message });
  if (env) add('env', 'cannot reach an agent that is already running. Use "headers" or "body".');
  if (restart)
    add(
      'restart',
      'needs an agent that Seatrial starts, and so can kill. Give the command that starts it as "serve".',
    );
  if (url?.startsWith('/'))
    add(
      'url',
      'must be an address that starts with http:// or https://. To have the app started for each trial, add "serve".',
    );
  if (typeof reset === 'string' && /^https?:\/\//.test(reset))
    add('reset', `must be a command, such as [curl, -fsS, -X, POST, "${reset}"].`);
}

/** An app that is already running, and that outlives every trial. */
class UrlAgent implements Agent {
  readonly #options: Options;
  readonly #context: SlotContext;
  readonly #asking = new Set<WebClient>();
  #client: WebClient | undefined;
  #timedOut = false;

  constructor(settings: Options, context: SlotContext) {
    this.#options = settings;
    this.#context = context;
  }

  async reset(scope: Scope, dir: () => string, signal: AbortSignal): Promise<void> {
    const { reset } = this.#options;
    const { specDir, supervisor, gateway } = this.#context;
    if (!reset) return;
    // What an earlier trial left running would undo the reset.
    await gateway.overdue?.wait(signal);
    await runReset("the agent's", launchOf(reset, scope, specDir, privateEnv(dir())), supervisor, signal);
  }

  async run(turn: TurnContext): Promise<AgentResult> {
    const { scope, timeoutMs, onStart, signal } = turn;
    const { gateway } = this.#context;
    const errored = (reason: string): AgentResult => ({ ending: 'errored', reason, stderr: '' });
    const address = addressOf(this.#options.url, scope);
    if (!URL.canParse(address)) return errored(`has no valid address: "url" gave ${clipped(address, 80)}`);
    const url = new URL(address);
    const unreachable = (why: string): AgentResult =>
      errored(`could not be reached at ${url.origin}: ${why}. Check that it is running.`);

    gateway.expectCallsFrom(url);
    this.#client ??= new WebClient(this.#options);
    const client = this.#client;
    this.#asking.add(client);
    onStart();
    const asking = client.ask(url, turn).finally(() => this.#asking.delete(client));
    const outcome = (await within(asking, timeoutMs, signal))?.value;
    if (outcome) return outcome.ending === 'unreached' ? unreachable(outcome.reason) : outcome;

    this.#timedOut = true;
    const { connected } = client;
    // Its reply is the only sign that it has stopped working, so the request stays open where that matters.
    if (connected && gateway.overdue) gateway.overdue.add(asking, timeoutMs);
    else client.cancel();
    return connected
      ? { ending: 'failed', how: 'timed-out', reason: `timed out after ${timeoutMs / 1000}s`, stderr: '' }
      : unreachable('no connection was made in time');
  }

  async endTrial(signal: AbortSignal): Promise<void> {
    const { gateway } = this.#context;
    const [client, timedOut] = [this.#client, this.#timedOut];
    this.#client = undefined;
    this.#timedOut = false;
    // A trial that timed out has failed, and its agent is bound to be late.
    gateway.holdPorts({ noteCalls: !timedOut });
    if (client?.connected && !timedOut && this.#mayWorkOn(client.reply))
      await settle(this.#options, client.reply, gateway, signal);
  }

  /** Whether work after the reply is promised, or could show in a service or a file. */
  #mayWorkOn(reply: WebReply | undefined): boolean {
    const isPlace = ({ name }: Placeholder): boolean => /^trial\.dir$|\.(path|url)$/.test(name);
    return (
      reply?.status === 202 ||
      this.#options.settle !== undefined ||
      this.#context.gateway.servicePorts.length > 0 ||
      placeholdersIn(this.#options as Json).some(isPlace)
    );
  }

  async close(): Promise<void> {
    for (const client of this.#asking) client.cancel();
  }
}
