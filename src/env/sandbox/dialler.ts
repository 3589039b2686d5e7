import type { Socket } from 'node:net';
import { fileURLToPath } from 'node:url';
import { HarnessError } from '../../core/errors.ts';
import type { Network } from './bubblewrap.ts';
import { type Child, describeExit, withLog } from './child.ts';
import type { Supervisor } from './supervisor.ts';

/**
 * Connects to servers in a sandbox's network, which nothing outside it can reach. A process of ours in that network makes
 * each connection and passes it here, so no byte is relayed. It lasts as long as the network.
 */
export class Dialler {
  readonly #child: Child;
  readonly #waiting = new Map<number, (socket: Socket | undefined) => void>();
  #asked = 0;

  constructor({ enter }: Network, supervisor: Supervisor) {
    const script = fileURLToPath(new URL('./connect.cjs', import.meta.url));
    const [program = '', ...args] = [...enter, process.execPath, script];
    this.#child = supervisor.start({ program, args, cwd: '/', env: {}, ipc: true });
    this.#child.process.on('message', ({ id }: { id: number }, socket?: Socket) =>
      this.#waiting.get(id)?.(socket),
    );
    void this.#child.ended.then(() => {
      for (const answer of this.#waiting.values()) answer(undefined);
    });
  }

  async connect(port: number): Promise<Socket> {
    const id = ++this.#asked;
    const socket = await new Promise<Socket | undefined>((resolve) => {
      if (!this.#child.running) return resolve(undefined);
      this.#waiting.set(id, resolve);
      // If it cannot be sent, the process has ended, and that answers every request.
      this.#child.process.send({ id, port }, () => {});
    });
    this.#waiting.delete(id);
    if (socket) return socket;
    const { exit } = this.#child;
    if (!exit) throw new Error(`nothing listens on port ${port}`);
    throw new HarnessError(withLog(`the way into the sandbox's network ${describeExit(exit)}`, this.#child));
  }

  async close(): Promise<void> {
    await this.#child.kill();
  }
}
