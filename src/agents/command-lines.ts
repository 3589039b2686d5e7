import { createInterface } from 'node:readline';
import { atPointer, parseJson } from '../core/json.ts';
import { within } from '../core/time.ts';
import type { Child } from '../env/sandbox/child.ts';
import { type Agent, type AgentResult, leftoverGraceMs, type TurnContext } from './agent-kind.ts';
import { commandResult } from './command-result.ts';
import { type Pointers, pickReply } from './output.ts';

const usualPointers = { answer: '/answer', confidence: '/confidence', gaveUp: '/gaveUp' };

/** A program that lasts the whole conversation: a line of JSON in for each message, and one out for each reply. */
export class LineAgent implements Agent {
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
    const result = commandResult(child, heard, timeoutMs, () => silence);
    // Its output holds the replies of earlier turns, and no answer to this one.
    return result.ending === 'failed' ? { ...result, answer: undefined } : result;
  }

  async endTrial(signal: AbortSignal): Promise<void> {
    this.#child?.process.stdin?.end();
    if (this.#child && !(await this.#child.finish(leftoverGraceMs, signal))) this.#onKilled();
    this.#child = undefined;
  }

  async close(): Promise<void> {
    await this.#child?.kill();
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
