import type { Socket } from 'node:net';
import type { FromHook, ToHook } from '../../core/in-process.ts';
import { builtin } from './builtin.ts';

/** By port: sockets whose last call is over. Opening one would be a large part of a call's cost. */
const idle = new Map<number, Socket[]>();

/** One call's line to the gateway. Asking gives undefined where that cannot be reached, as once the trial is over. */
export class Connection {
  readonly #port: number;
  #socket: Socket | undefined;
  #state: 'new' | 'busy' | 'done' | 'closed' = 'new';

  constructor(port: number) {
    this.#port = port;
  }

  async ask(message: FromHook): Promise<ToHook | undefined> {
    const isFirst = this.#state === 'new';
    this.#state = 'busy';
    let answer: ToHook | undefined;
    // The gateway closes idle sockets at the end of a trial, which may not be known here yet.
    for (let isReused = true; !answer && isReused && this.#state === 'busy'; ) {
      const reused = isFirst ? idle.get(this.#port)?.pop() : undefined;
      isReused = reused !== undefined;
      if (isFirst) this.#socket = reused?.ref() ?? open(this.#port);
      answer = this.#socket && (await exchange(this.#socket, message));
    }
    if (answer && answer.type !== 'run') this.#state = 'done';
    return answer;
  }

  /** Before the call is over, this tells the gateway that the agent has stopped waiting. */
  close(): void {
    if (this.#state === 'done' && this.#socket)
      idle.set(this.#port, [...(idle.get(this.#port) ?? []), this.#socket.unref()]);
    else this.#socket?.destroy();
    this.#socket = undefined;
    this.#state = 'closed';
  }
}

function open(port: number): Socket {
  return builtin('node:net')
    .connect({ host: '127.0.0.1', port, noDelay: true })
    .setEncoding('utf8')
    .on('error', () => {});
}

function exchange(socket: Socket, message: FromHook): Promise<ToHook | undefined> {
  return new Promise((resolve) => {
    let text = '';
    function onData(piece: string): void {
      text += piece;
      if (piece.endsWith('\n')) end(JSON.parse(text) as ToHook);
    }
    const onClose = (): void => end(undefined);
    function end(answer: ToHook | undefined): void {
      socket.off('data', onData).off('close', onClose);
      resolve(answer);
    }
    if (socket.destroyed) resolve(undefined);
    else
      socket
        .on('data', onData)
        .on('close', onClose)
        .write(`${JSON.stringify(message)}\n`);
  });
}
