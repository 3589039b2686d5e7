import type { Socket } from 'node:net';
import { z } from 'zod';
import { commandSchema } from '../core/schemas.ts';
import { within } from '../core/time.ts';
import type { Child } from '../env/sandbox/child.ts';
import { filesInCommand, launchOf } from '../env/sandbox/command-line.ts';
import type { Limits } from '../env/sandbox/limits.ts';
import {
  type Agent,
  type AgentKind,
  leftoverGraceMs,
  leftoversKilled,
  type SlotContext,
  type TurnContext,
} from './agent-kind.ts';
import { LineAgent } from './command-lines.ts';
import { commandResult } from './command-result.ts';
import { transcript } from './history.ts';
import { outputSchema, readOutput } from './output.ts';
import { type WatchedStdin, watchedStdin } from './watched-stdin.ts';

const options = {
  command: commandSchema.describe(
    'Any program. A list runs directly, and a string runs through /bin/sh. The input is on stdin and in ${input}. Stdout is the answer.',
  ),
  output: outputSchema.optional(),
  conversation: z
    .enum(['transcript', 'messages', 'latest', 'lines'])
    .optional()
    .describe(
      'What a command gets on stdin in each turn. "transcript" (the default) is the first message alone, and later the history as "User: …" and "Assistant: …" paragraphs. "messages" is a JSON list of { role, content }. "latest" is the latest message. With "lines", one process serves all turns: it reads a line of JSON with "input" and "messages", then prints and flushes a line of JSON with "answer".',
    ),
};

/** `limits` is a key of every kind of agent. */
type Options = z.output<z.ZodObject<typeof options>> & { limits?: Limits };

export const commandAgent: AgentKind<typeof options> = {
  key: 'command',
  options,
  files: ({ command }) => filesInCommand(command),
  create,
};

function create(
  { command, output, conversation = 'transcript', limits = {} }: Options,
  { supervisor, gateway }: SlotContext,
): Agent {
  const start = ({ exec, scope, cwd, env }: TurnContext, stdin?: Socket): Promise<Child> =>
    exec({ ...launchOf(command, scope, cwd, env), stdin, keepStdout: true, keepLeftovers: true, limits });
  if (conversation === 'lines') return new LineAgent(start, output, () => gateway.warn(leftoversKilled));
  let latest: Child | undefined;
  let watched: { stdin: WatchedStdin; turn: TurnContext } | undefined;
  const endLeftovers = async (signal: AbortSignal): Promise<void> => {
    if (latest && !(await latest.finish(leftoverGraceMs, signal))) gateway.warn(leftoversKilled);
    latest = undefined;
    // Only now, since a leftover process may be the one that reads it.
    if (watched && !(await watched.stdin.wasRead())) watched.turn.onInputUnread?.();
    watched = undefined;
  };
  return {
    inputFor: conversation === 'transcript' ? transcript : undefined,
    async run(turn) {
      const { input, messages, timeoutMs, onStart, signal } = turn;
      await endLeftovers(signal);
      const text = conversation === 'messages' ? JSON.stringify(messages) : input;
      const stdin = turn.onInputUnread && (await watchedStdin(text, supervisor.scratch));
      watched = stdin && { stdin, turn };
      const child = await start(turn, stdin?.socket);
      latest = child;
      onStart();
      child.process.stdin?.end(text);
      const exit = (await within(child.exited, timeoutMs, signal))?.value;
      if (!exit) await child.kill();
      return commandResult(child, exit, timeoutMs, () => readOutput(child.stdout(), output, 'printed'));
    },
    endTrial: endLeftovers,
    close: async () => void (await latest?.kill()),
  };
}
