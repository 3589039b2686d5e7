import type { Call, Reply } from '../../core/call.ts';
import type { HeaderList } from '../../core/step.ts';
import { decodedText } from '../protocols/content.ts';

/** An earlier call of the trial to a tool, with what its service answered. */
export interface PastCall extends Pick<Call, 'service' | 'name' | 'effect' | 'arguments'> {
  /** From 1, in the order of the answers. */
  number: number;
  method: string;
  headers: HeaderList;
  reply: Omit<Reply, 'body'> & Partial<Reply>;
}

/** Faults look back for tokens and new records, which are recent and small. A heavy trial must not be held twice. */
const kept = { calls: 500, bodyBytes: 64 * 1024 };

/** What the services have told the agent so far, for faults that depend on it. */
export class History {
  readonly calls: PastCall[] = [];
  #count = 0;

  /** The number of the latest call. */
  get count(): number {
    return this.#count;
  }

  add({ service, name, effect, arguments: given, request: { method, headers } }: Call, reply: Reply): void {
    const last = this.calls.at(-1);
    const size = last?.reply.body?.chunks.reduce((sum, { bytes }) => sum + bytes.length, 0) ?? 0;
    if (last && size > kept.bodyBytes) last.reply = { ...last.reply, body: undefined };
    this.calls.push({
      number: ++this.#count,
      service,
      name,
      effect,
      arguments: given,
      method,
      headers,
      reply,
    });
    if (this.calls.length > kept.calls) this.calls.shift();
  }

  since(number: number): PastCall[] {
    return this.calls.filter((past) => past.number > number);
  }
}

/** Empty if the reply was too large to keep. */
export function textOf({ reply: { body, headers } }: PastCall): string {
  return body ? decodedText(body.bytes(), headers) : '';
}
