import type { Agent, AgentResult, TurnContext } from '../../agents/agent-kind.ts';
import type { Message } from '../../core/model.ts';

const stderrKept = 4000;

/** Makes the turn for one turn, less its clock. */
export type ContextFor = (
  input: string,
  messages: Message[],
) => Promise<Omit<TurnContext, 'timeoutMs' | 'onStart'>>;

/** An agent through the turns of one trial, which share its timeout. The user's time is not counted. */
export class AgentSession {
  /** Null until the agent has begun. */
  durationMs: number | null = null;
  readonly #agent: Agent;
  readonly #contextFor: ContextFor;
  readonly #timeoutMs: number;
  readonly #onFirstStart: () => void;
  #stderr = '';

  constructor(agent: Agent, contextFor: ContextFor, timeoutMs: number, onFirstStart: () => void) {
    this.#agent = agent;
    this.#contextFor = contextFor;
    this.#timeoutMs = timeoutMs;
    this.#onFirstStart = onFirstStart;
  }

  /** The reply to the last of the messages. Its `stderr` is that of all turns so far. */
  async replyTo(messages: Message[]): Promise<AgentResult> {
    const spentMs = this.durationMs;
    const leftMs = Math.max(1, this.#timeoutMs - (spentMs ?? 0));
    let startedAt: number | undefined;
    const input = this.#agent.inputFor?.(messages) ?? messages.at(-1)?.content ?? '';
    const turn = await this.#contextFor(input, messages);
    const result = await this.#agent.run({
      timeoutMs: leftMs,
      onStart: () => {
        startedAt = performance.now();
        if (spentMs === null) this.#onFirstStart();
      },
      ...turn,
    });
    if (startedAt !== undefined) this.durationMs = (spentMs ?? 0) + performance.now() - startedAt;
    this.#stderr = [this.#stderr, result.stderr].filter(Boolean).join('\n').slice(-stderrKept);
    const inAll = `${this.#timeoutMs / 1000}s over ${(messages.length + 1) / 2} turns`;
    if (result.ending !== 'failed' || result.how !== 'timed-out' || spentMs === null)
      return { ...result, stderr: this.#stderr };
    const reason = [`timed out after ${inAll}`, result.hint].filter(Boolean).join('. ');
    return { ...result, reason, stderr: this.#stderr };
  }
}
