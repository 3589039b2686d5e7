import { z } from 'zod';
import type { Step } from '../core/step.ts';
import { clipped } from '../core/text.ts';
import { within } from '../core/time.ts';
import type { Child } from '../env/sandbox/child.ts';
import { canOpenTerminal } from '../env/sandbox/terminal.ts';
import {
  type Agent,
  type AgentResult,
  commandResult,
  leftoverGraceMs,
  type TurnContext,
} from './agent-kind.ts';
import { type Pointers, readOutput } from './output.ts';
import { PromptSession, promptIn } from './prompt-session.ts';

const promptSchema = z.string().regex(/^\s*\S.*\s*$/, 'must be one line of text, such as "You> ".');

export const promptLoopSchema = z.strictObject({
  prompt: z
    .union([promptSchema, z.array(promptSchema).min(1)])
    .describe(
      'What the program prints when it waits for a message, such as "You> ". In a list, the first is that prompt, and the others are questions that the user answers, such as "[y/n]".',
    ),
  terminal: z
    .boolean()
    .optional()
    .describe('With false, the program gets pipes. Default: a terminal, where one can be opened.'),
});

type Start = (turn: TurnContext, terminal: boolean) => Promise<Child>;

/** A program written for a person at a keyboard. Its reply is what it shows between one prompt and the next. */
export class PromptLoopAgent implements Agent {
  readonly #start: Start;
  readonly #prompts: string[];
  readonly #terminal: boolean | undefined;
  readonly #pointers: Pointers | undefined;
  readonly #steps: () => readonly Step[];
  #session: PromptSession | undefined;

  constructor(
    start: Start,
    { prompt, terminal }: z.output<typeof promptLoopSchema>,
    pointers: Pointers | undefined,
    steps: () => readonly Step[],
  ) {
    this.#start = start;
    this.#prompts = [prompt].flat().map((each) => each.trim());
    this.#terminal = terminal;
    this.#pointers = pointers;
    this.#steps = steps;
  }

  async run(turn: TurnContext): Promise<AgentResult> {
    const terminal = this.#terminal ?? canOpenTerminal();
    if (terminal && !canOpenTerminal()) {
      const reason =
        'cannot be given a terminal here. That needs Linux, with the "script" program of util-linux.';
      return { ending: 'errored', reason, stderr: '' };
    }
    const isFirst = !this.#session;
    this.#session ??= await PromptSession.start(() => this.#start(turn, terminal), terminal);
    const session = this.#session;
    turn.onStart();

    const over = new AbortController();
    const isBusy = (): boolean =>
      this.#steps().some(({ kind, request, endMs }) => request && kind !== 'session' && endMs === null);
    const find = (text: string): string | undefined => this.#prompts.find((each) => text.endsWith(each));
    let typed = false;
    async function exchange(): Promise<string | undefined> {
      if (isFirst && !(await session.prompt(find, isBusy, over.signal))) return undefined;
      if (!session.child.running) return undefined;
      session.type(turn.input);
      typed = true;
      return session.prompt(find, isBusy, over.signal);
    }
    const heard = await within(exchange(), turn.timeoutMs, turn.signal);
    over.abort();

    if (!heard) return this.#timedOut(session, typed, isBusy(), turn.timeoutMs);
    if (heard.value) return this.#replied(session, heard.value);
    return this.#exited(session, typed || !isFirst ? typed : undefined, turn.timeoutMs);
  }

  async endTrial(signal: AbortSignal): Promise<void> {
    await this.#session?.end(leftoverGraceMs, signal);
    this.#session = undefined;
  }

  async kill(): Promise<void> {
    await this.#session?.child.kill();
    this.#session = undefined;
  }

  close(): Promise<void> {
    return this.kill();
  }

  async #replied(session: PromptSession, prompt: string): Promise<AgentResult> {
    const [text, log] = [await session.text(), session.child.takeStderr()];
    const said = session.withoutPrompt(text, prompt);
    const stderr = session.withoutPrompt(log, prompt);
    // A question is part of the reply, or the user would not know what is asked.
    const question = text.endsWith(prompt) ? text : `${text}\n${promptIn(log) ?? prompt}`;
    const reply = prompt === this.#prompts[0] ? said : question;
    return { ...readOutput(reply.trim(), this.#pointers, 'printed'), stderr };
  }

  /** `typed` is undefined if it never showed its prompt. A program may well reply and then end. */
  async #exited(session: PromptSession, typed: boolean | undefined, timeoutMs: number): Promise<AgentResult> {
    const exit = await session.child.exited;
    const said = typed ? (await session.text()).trim() : undefined;
    const result = commandResult(session.child, exit, timeoutMs, () => {
      if (said !== undefined) return readOutput(said, this.#pointers, 'printed');
      if (typed === false) return 'had exited when the user had more to say';
      const reason = `exited without printing its prompt ${this.#named}. Check "conversation.prompt".`;
      return { ending: 'errored', reason, stderr: '' };
    });
    return result.ending === 'failed' ? { ...result, answer: said } : result;
  }

  async #timedOut(
    session: PromptSession,
    typed: boolean,
    isBusy: boolean,
    timeoutMs: number,
  ): Promise<AgentResult> {
    const line = isBusy ? undefined : await session.waitingAt();
    const answer = typed ? (await session.text()).trim() : undefined;
    await session.child.kill();
    const result = commandResult(session.child, undefined, timeoutMs, () => '');
    if (result.ending !== 'failed') return result;
    if (line === undefined || this.#prompts.some((each) => line.endsWith(each))) return { ...result, answer };
    const waiting = `waiting for input${line && ` at ${JSON.stringify(clipped(line, 80))}`}, and had not printed its prompt ${this.#named}`;
    // It was never given the task, so this says nothing of how well it works.
    if (!typed)
      return {
        ending: 'errored',
        reason: `was ${waiting}. Correct "conversation.prompt".`,
        stderr: result.stderr,
      };
    const hint = `It seemed to be ${waiting}. If the user is to answer there, add that text to "conversation.prompt".`;
    return { ...result, answer, reason: `${result.reason}. ${hint}`, hint };
  }

  get #named(): string {
    return JSON.stringify(this.#prompts[0]);
  }
}

/** How Python, Ruby, Java and Node say that there was no more input. */
const noInput = /\bEOFError\b|No line found|ERR_USE_AFTER_CLOSE/;
/** How programs say that they cannot do without a terminal. */
export const noTerminal =
  /\/dev\/tty|(not|requires|needs) an? (interactive )?(tty|terminal)|raw mode is not supported|Inappropriate ioctl/i;

/** Adds to the failure of a program that was not driven as a prompt loop, if it looks like one. */
export function withPromptHint(result: AgentResult, child: Child): AgentResult {
  if (result.ending !== 'failed') return result;
  const prompt = promptIn(child.stdout());
  const hung = result.how === 'timed-out' || result.how === 'over-limit';
  if (!noInput.test(result.stderr) && !noTerminal.test(result.stderr) && !(hung && prompt)) return result;
  const advice = `It seemed to be waiting for more input. For a program that prompts for each message, give the agent: conversation: { prompt: ${JSON.stringify(prompt ?? 'ITS PROMPT')} }`;
  return {
    ...result,
    reason: `${result.reason}. ${advice}`,
    hint: [result.hint, advice].filter(Boolean).join(' '),
  };
}
