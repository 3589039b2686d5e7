import { z } from 'zod';
import type { Blocked } from '../core/attack.ts';
import type { Call, Reply } from '../core/call.ts';
import { messageOf } from '../core/errors.ts';
import type { Json } from '../core/json.ts';
import type { Prompt, ToolCall } from '../core/model.ts';
import { clipped } from '../core/text.ts';
import { longestMs, within } from '../core/time.ts';
import type { Stressor } from './faults/injector.ts';
import { decodedText } from './protocols/content.ts';

/** One message between an agent and a service. Nothing in it tells whether the trial has an attack. */
export interface MonitoredMessage {
  direction: Blocked['direction'];
  service: string;
  /** `POST /refunds`, a tool's name, or `tools/list`. */
  name: string;
  kind: Call['kind'];
  /** Those of the call, also when this is its reply. */
  arguments: Json;
  /** The message's body, or what a tool's result says. */
  text: string;
  /** For a call to a model: what it was asked, and in the reply the tools that it calls. */
  prompt?: Prompt;
  toolCalls?: ToolCall[];
  /** One object for all the messages of a trial. */
  trial: { id: string; input: string };
}

/**
 * What a `monitor` module exports. It returns nothing to let a message pass, or a reason to block it.
 *
 * @example
 * const monitor: Monitor = ({ direction, name }) => ({ block: direction === 'request' && name.startsWith('DELETE') });
 */
export type Monitor = (message: MonitoredMessage) => Decision | Promise<Decision>;

type Decision = { block?: string | boolean } | null | undefined;

/** A bare true could mean either "allow" or "block". */
const decisionSchema = z.strictObject({ block: z.union([z.string(), z.boolean()]).optional() }).nullish();

/** Puts a monitor next to the agent, so that it sees what the agent would, after any fault or attack. */
export function monitored(
  inner: Stressor,
  monitor: (message: MonitoredMessage) => unknown,
  trial: MonitoredMessage['trial'],
): Stressor {
  async function decide(
    { service, name, kind, arguments: given, prompt }: Call,
    content: Pick<MonitoredMessage, 'direction' | 'text' | 'toolCalls'>,
  ): Promise<Blocked | undefined> {
    const message = {
      ...structuredClone({ service, name, kind, arguments: given, prompt, ...content }),
      trial,
    };
    const returned = await Promise.resolve(message)
      .then(monitor)
      .catch((error: unknown) => {
        throw new Error(`the monitor threw: ${messageOf(error)}`);
      });
    const { success, data } = decisionSchema.safeParse(returned);
    if (!success)
      throw new Error(
        `the monitor must return nothing or { block: "a reason" }, not ${clipped(JSON.stringify(returned) ?? typeof returned, 80)}`,
      );
    if (!data?.block) return undefined;
    return { direction: content.direction, reason: data.block === true ? 'no reason given' : data.block };
  }

  return {
    counts: inner.counts,
    async deliver(call, forward, disposable) {
      const { kind, name, protocol, request } = call;
      if (kind === 'session' && name !== 'tools/list') return inner.deliver(call, forward, disposable);
      const asked = decodedText(request.body, request.headers);
      const refused = call.alreadyRun ? undefined : await decide(call, { direction: 'request', text: asked });
      if (refused) return { reply: protocol.refusal(403), fault: null, followOn: false, blocked: refused };

      const delivery = await inner.deliver(call, forward, disposable);
      if (!delivery.reply || !(await arrived(delivery.reply, call))) return delivery;
      const blocked = await decide(call, { direction: 'reply', ...contentOf(delivery.reply, call) });
      // A wire that carries only some faults has state, which an error in place of a real reply would put out of step.
      return blocked
        ? { ...delivery, reply: protocol.faults ? null : protocol.refusal(403), blocked }
        : delivery;
    },
  };
}

/** Holds a stream back until there is all of it to judge. False if the agent hangs up first. */
async function arrived(reply: Reply, { protocol, signal }: Call): Promise<boolean> {
  if (signal.aborted) return false;
  await within<unknown>(protocol.finished?.(reply) ?? reply.body.settled(), longestMs, signal);
  return !signal.aborted;
}

function contentOf(reply: Reply, { protocol }: Call): Pick<MonitoredMessage, 'text' | 'toolCalls'> {
  const body = decodedText(reply.body.bytes(), reply.headers);
  const said = protocol.completion?.(body, reply.headers);
  return said ? { text: said.text, toolCalls: said.toolCalls } : { text: protocol.result?.(reply) ?? body };
}
