import type { Socket } from 'node:net';
import { type Frame, type FrameReader, limitBytes } from '../../../gateway/protocols/frames.ts';

/** The other end of a socket, read a frame at a time by one reader. */
export class Peer<Kind extends Frame> {
  readonly socket: Socket;
  /** Resolves once nothing more will arrive. Frames that came before can still be read. */
  readonly ended: Promise<void>;
  open = true;
  cut: FrameReader<Kind>;
  /** Told when bytes or the end arrive. */
  onArrival = (): void => {};
  #chunks: Buffer[] = [];
  #size = 0;
  #needed = 1;
  #wake = (): void => {};

  constructor(socket: Socket, cut: FrameReader<Kind>) {
    this.socket = socket;
    this.cut = cut;
    socket.on('data', (bytes: Buffer) => {
      this.#chunks.push(bytes);
      this.#size += bytes.length;
      if (this.#size > limitBytes) socket.destroy();
      this.#arrived();
    });
    this.ended = new Promise((resolve) => {
      const end = (): void => {
        this.open = false;
        resolve();
        this.#arrived();
      };
      socket.once('end', end).once('close', end).on('error', end);
    });
  }

  get hasUnread(): boolean {
    return this.#size > 0;
  }

  /** The next frame if it is all here, left in place. */
  peek(): Kind | undefined {
    if (this.#size < this.#needed) return undefined;
    if (this.#chunks.length > 1) this.#chunks = [Buffer.concat(this.#chunks)];
    const frame = this.cut(this.#chunks[0] ?? Buffer.alloc(0));
    if (typeof frame !== 'number') return frame;
    this.#needed = frame;
    return undefined;
  }

  /** The next frame if it is all here. */
  take(): Kind | undefined {
    const frame = this.peek();
    if (!frame) return undefined;
    this.#chunks = this.#chunks.map((all) => all.subarray(frame.bytes.length)).filter(({ length }) => length);
    this.#size -= frame.bytes.length;
    this.#needed = 1;
    return frame;
  }

  /** Undefined once the connection has ended. */
  async next(): Promise<Kind | undefined> {
    for (;;) {
      const frame = this.take();
      if (frame || !this.open) return frame;
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
    }
  }

  write(bytes: Uint8Array): void {
    if (this.socket.writable) this.socket.write(bytes);
  }

  #arrived(): void {
    this.#wake();
    this.onArrival();
  }
}
