import type { Socket } from 'node:net';
import { z } from 'zod';
import { largestBodyBytes } from '../../core/call.ts';
import type { FromHook, ToHook } from '../../core/in-process.ts';
import { type Json, parseJson } from '../../core/json.ts';

const label = z.string().min(1).max(1000);

/** The agent's own code can write anything to this port. */
const messageSchema: z.ZodType<FromHook> = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('call'),
    id: label,
    parent: label.nullable(),
    name: label,
    arguments: z.custom<Json>((value) => value !== undefined),
  }),
  z.object({ type: z.literal('returned'), format: z.enum(['text', 'json', 'opaque']), content: z.string() }),
  z.object({ type: z.literal('raised'), error: z.string() }),
  z.object({ type: z.literal('unfit'), framework: label, reason: label }),
]);

/** The gateway's end of one hook's connection. The two ends take turns, so at most one message is on its way. */
export class HookConnection {
  readonly #socket: Socket;
  readonly #closed = new AbortController();
  #pieces: Buffer[] = [];
  #size = 0;
  /** The next call may come while the last is still being recorded. */
  #early: FromHook | undefined;
  #awaiting: ((message: FromHook | undefined) => void) | undefined;

  constructor(socket: Socket) {
    this.#socket = socket;
    socket.on('data', (bytes: Buffer) => this.#read(bytes));
    for (const event of ['end', 'close']) socket.once(event, () => this.close());
  }

  /** Aborts when the connection is over, as when the framework has stopped waiting for its tool. */
  get signal(): AbortSignal {
    return this.#closed.signal;
  }

  /** Undefined if the connection closes first. */
  next(): Promise<FromHook | undefined> {
    return new Promise((resolve) => {
      if (this.signal.aborted) resolve(undefined);
      else if (this.#early) resolve(this.#early);
      else this.#awaiting = resolve;
      this.#early = undefined;
    });
  }

  send(message: ToHook): void {
    if (!this.signal.aborted) this.#socket.write(`${JSON.stringify(message)}\n`);
  }

  close(): void {
    this.#socket.destroy();
    // With a reason, no exception has to be made.
    this.#closed.abort('closed');
    this.#hand(undefined);
  }

  #read(bytes: Buffer): void {
    this.#pieces.push(bytes);
    this.#size += bytes.length;
    if (this.#size > largestBodyBytes) this.close();
    else if (bytes.at(-1) === 0x0a) {
      const { data } = messageSchema.safeParse(parseJson(Buffer.concat(this.#pieces).toString()));
      [this.#pieces, this.#size] = [[], 0];
      if (data && this.#awaiting) this.#hand(data);
      else if (data?.type === 'call' && !this.#early) this.#early = data;
      else this.close();
    }
  }

  #hand(message: FromHook | undefined): void {
    this.#awaiting?.(message);
    this.#awaiting = undefined;
  }
}
