import { createInterface } from 'node:readline';
import { z } from 'zod';
import { atPointer, parseJson } from '../core/json.ts';
import type { Message } from '../core/model.ts';
import { commandSchema } from '../core/schemas.ts';
import { within } from '../core/time.ts';
import type { Child } from '../env/sandbox/child.ts';
import { filesInCommand, launchOf, withPipefail } from '../env/sandbox/command-line.ts';
import type { Launch } from '../env/sandbox/supervisor.ts';
import {
  type Agent,
  type AgentKind,
  type AgentResult,
  commandResult,
  leftoverGraceMs,
  leftoversKilled,
  restartCommand,
  type SharedOptions,
  type SlotContext,
  type TurnContext,
} from './agent-kind.ts';
import { outputSchema, type Pointers, pickReply, readOutput } from './output.ts';
import { PromptLoopAgent, promptLoopSchema, withPromptHint } from './prompt-loop.ts';
import { type WatchedStdin, watchedStdin } from './watched-stdin.ts';

const options = {
  command: commandSchema.describe(
    'Any program. A list runs directly, and a string runs through /bin/sh. The input is on stdin and in ${input}. Stdout is the answer.',
  ),
  output: outputSchema.optional(),
  conversation: z
    .union([z.enum(['transcript', 'messages', 'latest', 'lines']), promptLoopSchema])
    .optional()
    .describe(
      'What a command gets on stdin in each turn. "transcript" (the default) is the first message alone, and later the history as "User: …" and "Assistant: …" paragraphs. "messages" is a JSON list of { role, content }. "latest" is the latest message. With "lines", one process serves all turns: it reads a line of JSON with "input" and "messages", then prints and flushes a line of JSON with "answer". With { prompt }, one process serves all turns too: each message is typed at its prompt, and the reply is what it prints before the next.',
    ),
};

type Options = z.output<z.ZodObject<typeof options>> & SharedOptions;

export const commandAgent: AgentKind<typeof options> = {
  key: 'command',
  options,
  files: ({ command }) => filesInCommand(command),
  create,
};

function create(
  { command, output, conversation = 'transcript', limits = {}, restart }: Options,
  { supervisor, gateway }: SlotContext,
): Agent {
  const start = (
    { exec, scope, cwd, env, again }: TurnContext,
    input?: Pick<Launch, 'stdin' | 'terminal'>,
  ): Promise<Child> =>
    exec({
      ...withPipefail(launchOf(restartCommand({ restart }, { again }) ?? command, scope, cwd, env)),
      ...input,
      keepStdout: true,
      keepLeftovers: true,
      limits,
    });
  if (conversation === 'lines') return new LineAgent(start, output, () => gateway.warn(leftoversKilled));
  if (typeof conversation === 'object')
    return new PromptLoopAgent(
      (turn, terminal) => start(turn, { terminal }),
      conversation,
      output,
      () => gateway.steps,
    );
  let latest: Child | undefined;
  let watched: { stdin: WatchedStdin; turn: TurnContext } | undefined;
  const endLeftovers = async (signal: AbortSignal): Promise<void> => {
    if (latest && !(await latest.finish(leftoverGraceMs, signal))) gateway.warn(leftoversKilled);
    latest = undefined;
    // Only now, since a leftover process may be the one that reads it.
    if (watched && !(await watched.stdin.wasRead())) watched.turn.onInputUnread?.();
    watched = undefined;
  };
  const kill = async (): Promise<void> => void (await latest?.kill());
  return {
    inputFor: conversation === 'transcript' ? transcript : undefined,
    async run(turn) {
      const { input, messages, timeoutMs, onStart, signal } = turn;
      await endLeftovers(signal);
      const text = conversation === 'messages' ? JSON.stringify(messages) : input;
      // A socket of this machine cannot be handed to a program in a container.
      const watches = turn.onInputUnread && !turn.inContainer;
      const stdin = watches ? await watchedStdin(text, supervisor.scratch) : undefined;
      watched = stdin && { stdin, turn };
      const child = await start(turn, { stdin: stdin?.socket });
      latest = child;
      onStart();
      child.process.stdin?.end(text);
      const exit = (await within(child.exited, timeoutMs, signal))?.value;
      if (!exit) await child.kill();
      const result = commandResult(child, exit, timeoutMs, () =>
        readOutput(child.stdout(), output, 'printed'),
      );
      return withPromptHint(result, child);
    },
    endTrial: endLeftovers,
    kill,
    close: kill,
  };
}

const usualPointers = { answer: '/answer', confidence: '/confidence', gaveUp: '/gaveUp' };

/** A program that lasts the whole conversation: a line of JSON in for each message, and one out for each reply. */
class LineAgent implements Agent {
  readonly #start: (turn: TurnContext) => Promise<Child>;
  readonly #pointers: Pointers;
  readonly #onKilled: () => void;
  #child: Child | undefined;
  #onReply = (_line: string): void => {};

  constructor(
    start: (turn: TurnContext) => Promise<Child>,
    pointers: Pointers | undefined,
    onKilled: () => void,
  ) {
    this.#onKilled = onKilled;
    this.#start = start;
    this.#pointers = pointers ? { answer: usualPointers.answer, ...pointers } : usualPointers;
  }

  async run(turn: TurnContext): Promise<AgentResult> {
    const { input, messages, timeoutMs, onStart, signal } = turn;
    this.#child ??= this.#listenTo(await this.#start(turn));
    const child = this.#child;
    const replied = new Promise<string>((resolve) => {
      this.#onReply = resolve;
    });
    onStart();
    child.process.stdin?.write(`${JSON.stringify({ input, messages })}\n`);

    const heard = (await within(Promise.race([replied, child.exited]), timeoutMs, signal))?.value;
    if (typeof heard === 'string') {
      const reply = pickReply(heard, this.#pointers);
      const stderr = child.takeStderr();
      return typeof reply === 'string'
        ? { ending: 'failed', how: 'bad-reply', reason: reply, stderr }
        : { ending: 'answered', ...reply, stderr };
    }
    if (!heard) await child.kill();
    const silence = `exited without a reply: a line of JSON with something at ${this.#pointers.answer}`;
    const result = withPromptHint(
      commandResult(child, heard, timeoutMs, () => silence),
      child,
    );
    // Its output holds the replies of earlier turns, and no answer to this one.
    return result.ending === 'failed' ? { ...result, answer: undefined } : result;
  }

  async endTrial(signal: AbortSignal): Promise<void> {
    this.#child?.process.stdin?.end();
    if (this.#child && !(await this.#child.finish(leftoverGraceMs, signal))) this.#onKilled();
    this.#child = undefined;
  }

  async kill(): Promise<void> {
    await this.#child?.kill();
    this.#child = undefined;
  }

  close(): Promise<void> {
    return this.kill();
  }

  /** Any other line is a log. */
  #listenTo(child: Child): Child {
    const { stdout } = child.process;
    if (!stdout) return child;
    createInterface({ input: stdout }).on('line', (line) => {
      if (atPointer(parseJson(line), this.#pointers.answer ?? '') !== undefined) this.#onReply(line);
    });
    return child;
  }
}

/** A conversation as one prompt, for a program that knows nothing of turns. The first message stands alone. */
function transcript(messages: readonly Message[]): string {
  if (messages.length === 1) return messages[0]?.content ?? '';
  return messages
    .map(({ role, content }) => `${role === 'user' ? 'User' : 'Assistant'}: ${content}`)
    .join('\n\n');
}
