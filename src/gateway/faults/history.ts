import type { Call, Reply } from '../../core/call.ts';
import type { HeaderList } from '../../core/step.ts';
import { decodedText } from '../protocols/content.ts';

/** An earlier call of the trial to a tool, with what its service answered. */
export class PastCall implements Pick<Call, 'service' | 'name' | 'effect' | 'arguments'> {
  /** From 1, in the order of the answers. */
  readonly number: number;
  readonly service: string;
  readonly name: string;
  readonly effect: Call['effect'];
  readonly method: string;
  readonly headers: HeaderList;
  reply: Omit<Reply, 'body'> & Partial<Reply>;
  readonly #call: Call;

  constructor(number: number, call: Call, reply: Reply) {
    this.number = number;
    this.service = call.service;
    this.name = call.name;
    this.effect = call.effect;
    this.method = call.request.method;
    this.headers = call.request.headers;
    this.reply = reply;
    this.#call = call;
  }

  /** Read from the call, since a heavy trial's are moved to disk. */
  get arguments(): Call['arguments'] {
    return this.#call.arguments;
  }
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

  add(call: Call, reply: Reply): void {
    const last = this.calls.at(-1);
    if (last && (last.reply.body?.size ?? 0) > kept.bodyBytes)
      last.reply = { ...last.reply, body: undefined };
    this.calls.push(new PastCall(++this.#count, call, reply));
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
