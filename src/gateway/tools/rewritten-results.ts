import { type Exchange, type HttpRequest, isSuccess, type Reply } from '../../core/call.ts';
import { inProcess } from '../../core/in-process.ts';
import { parseJson } from '../../core/json.ts';
import type { Message } from '../../core/model.ts';
import type { Endpoint } from '../../core/service.ts';
import { resultReply, toolProtocol, toolRequest, verdictOf } from '../protocols/tool.ts';
import type { NewResult } from '../step-log.ts';
import type { PromptCall, ResultRewriter, Traffic } from '../traffic.ts';

/** A result is in a prompt only once its tool has run, so these are the faults that leave the work done. */
const faults = ['lost-response', 'empty', 'partial', 'schema-drift'];

/** What a framework itself answers to a hand-off (OpenAI's Agents SDK) or a final answer (PydanticAI). No tool ran. */
const receipt = /^(\{\s*["']assistant["']:\s*["'][^"]*["']\s*\}|Final result processed\.)$/;

/** One result as the agent first sent it, and what the model was shown in its place, if that differs. */
interface Shown {
  real: string;
  instead: Promise<string | undefined> | undefined;
}

/**
 * Reaches the tools inside an agent that no hook does. When such a tool's result first appears in a prompt, the call
 * becomes a step and passes through the faults. Whatever those make of the result, the model is shown from then on.
 */
export class RewrittenResults implements ResultRewriter {
  readonly #traffic: Traffic;
  readonly #mayRepeat: (selfContained: boolean) => boolean;
  /** In order, by `keyOf`. Some servers give calls no id, or the same one in each reply. */
  readonly #shown = new Map<string, Shown[]>();

  /** `mayRepeat` says whether a fault may make the agent repeat a tool, given whether it is known to call no service. */
  constructor(traffic: Traffic, mayRepeat: (selfContained: boolean) => boolean) {
    this.#traffic = traffic;
    this.#mayRepeat = mayRepeat;
  }

  canTake(result: Message, { protocol, request, messages }: PromptCall): boolean {
    if (result.content) return !receipt.test(result.content);
    // It may have no place for words, as when it is a screenshot in a field of its own.
    const results = messages.filter(({ role }) => role === 'tool');
    const tried = protocol.withResults?.(
      request,
      results.map((each) => (each === result ? '?' : undefined)),
    );
    const read = tried && protocol.read(tried).prompt?.messages.filter(({ role }) => role === 'tool');
    return read?.[results.indexOf(result)]?.content === '?';
  }

  async rewrite(call: PromptCall, results: readonly NewResult[]): Promise<HttpRequest> {
    // Side by side, since a replay holds each back until the others have begun.
    for (const { message, unseen } of results) {
      const shown = { real: message.content, instead: unseen && this.#take(unseen, message.content) };
      this.#shown.set(keyOf(message), [...(this.#shown.get(keyOf(message)) ?? []), shown]);
    }

    // From the end, since an agent that shortens its history drops the oldest.
    const passed = new Map<string, number>();
    const texts = await Promise.all(
      call.messages
        .filter(({ role }) => role === 'tool')
        .reverse()
        .map((message) => {
          const key = keyOf(message);
          const all = this.#shown.get(key) ?? [];
          const back = (passed.get(key) ?? 0) + 1;
          passed.set(key, back);
          const shown = all.at(-back);
          // An agent may trim an old result, which must not bring back what the fault took.
          const isSame = shown?.real === message.content || (Boolean(message.toolCallId) && all.length === 1);
          return isSame ? shown?.instead : undefined;
        }),
    );
    if (texts.every((text) => text === undefined)) return call.request;
    return call.protocol.withResults?.(call.request, texts.reverse()) ?? call.request;
  }

  /** Passes one result through the faults, as a step. Undefined if they leave it as it is. */
  async #take(
    { toolCall, startMs, mayHaveMade }: NonNullable<NewResult['unseen']>,
    content: string,
  ): Promise<string | undefined> {
    const { name, arguments: given } = toolCall;
    const data = parseJson(content);
    const real = resultReply(content, data && typeof data === 'object' ? 'json' : 'text');
    const mayBeFaulted = mayHaveMade.some(({ fault }) => fault);
    const protocol = { ...toolProtocol(name, given), faults: mayBeFaulted ? [] : faults };
    const endpoint: Endpoint = {
      protocolFor: () => protocol,
      disposable: this.#mayRepeat(mayHaveMade.length === 0),
      send: async () => real,
    };
    let instead: string | undefined;
    const exchange: Exchange = {
      request: toolRequest(name, given),
      // The result stands for every later prompt, even if the agent gives up on this one.
      signal: new AbortController().signal,
      begunAtMs: startMs,
      toolCall,
      async respond(reply) {
        await reply?.body.settled();
        const text = inWords(reply);
        if (text !== content) instead = text;
      },
      hangUp() {},
    };
    await this.#traffic.take(inProcess, endpoint, exchange);
    return instead;
  }
}

/** As a tool loop would report it to its model. */
function inWords(reply: Reply | null): string {
  if (reply && isSuccess(reply)) return reply.body.bytes().toString();
  const verdict = verdictOf(reply, null);
  return `Error: ${verdict.type === 'raise' ? verdict.message : 'no result'}`;
}

/** What names a result in any later prompt. */
function keyOf({ toolCallId, name, content }: Message): string {
  return JSON.stringify(toolCallId || [name, content]);
}
