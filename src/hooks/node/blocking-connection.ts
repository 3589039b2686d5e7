import { fileURLToPath } from 'node:url';
import type { MessagePort } from 'node:worker_threads';
import type { FromHook, ToHook } from '../../core/in-process.ts';
import { builtin } from './builtin.ts';

/** With no `message`, it closes the connection. */
export interface Question {
  connection: number;
  port: number;
  message?: FromHook;
}

export interface RelayData {
  channel: MessagePort;
  /** Set to 1 once an answer is in the channel. */
  answered: Int32Array;
}

let relay: RelayData | undefined;
let opened = 0;

/** For a function that returns no promise. Node's sockets cannot block, so a worker asks while this thread sleeps. */
export class BlockingConnection {
  readonly #address: Question;

  constructor(port: number) {
    this.#address = { connection: ++opened, port };
  }

  ask(message: FromHook): ToHook | undefined {
    relay ??= startRelay();
    const { channel, answered } = relay;
    Atomics.store(answered, 0, 0);
    channel.postMessage({ ...this.#address, message });
    Atomics.wait(answered, 0, 0);
    return builtin('node:worker_threads').receiveMessageOnPort(channel)?.message as ToHook | undefined;
  }

  close(): void {
    relay?.channel.postMessage(this.#address);
  }
}

function startRelay(): RelayData {
  const { MessageChannel, Worker } = builtin('node:worker_threads');
  const { port1, port2 } = new MessageChannel();
  const answered = new Int32Array(new SharedArrayBuffer(4));
  const workerData: RelayData = { channel: port2, answered };
  // Without the agent's own preloads and loaders, which may need the thread that is asleep.
  new Worker(fileURLToPath(new URL('./relay.js', import.meta.url)), {
    workerData,
    transferList: [port2],
    env: {},
    execArgv: [],
  }).unref();
  return { channel: port1, answered };
}
