import type { Socket } from 'node:net';
import type { FromHook, ToHook } from '../../core/in-process.ts';
import { builtin } from './builtin.ts';

/** One connection to the gateway. Asking gives undefined where it cannot be reached, as once the trial is over. */
export class Connection {
  readonly #socket: Socket;
  #text = '';
  #awaiting: ((answer: ToHook | undefined) => void) | undefined;

  constructor(port: number) {
    this.#socket = builtin('node:net')
      .connect({ host: '127.0.0.1', port, noDelay: true })
      .setEncoding('utf8')
      .on('error', () => {})
      .on('close', () => this.#awaiting?.(undefined))
      .on('data', (piece: string) => {
        this.#text += piece;
        if (!piece.endsWith('\n')) return;
        this.#awaiting?.(JSON.parse(this.#text) as ToHook);
        this.#text = '';
      });
  }

  ask(message: FromHook): Promise<ToHook | undefined> {
    return new Promise((resolve) => {
      this.#awaiting = resolve;
      if (this.#socket.destroyed) resolve(undefined);
      else this.#socket.write(`${JSON.stringify(message)}\n`);
    });
  }

  close(): void {
    this.#socket.destroy();
  }
}
