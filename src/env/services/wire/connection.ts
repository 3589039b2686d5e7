import type { Socket } from 'node:net';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Exchange, HttpRequest, Protocol, Reply } from '../../../core/call.ts';
import type { Endpoint, Pass } from '../../../core/service.ts';
import type { Frame, FrameReader } from '../../../gateway/protocols/frames.ts';
import { Peer } from './peer.ts';

/** One request on a connection, ready to go through the faults. */
export interface WireRequest {
  request: HttpRequest;
  protocol: Protocol;
  /** Asks the server, and resolves with its whole reply. A reply that is cut ends the connection. */
  send(): Promise<Reply>;
  /** Called when a fault answered instead. Brings the server to the state that the answer implies, and gives any bytes that follow it. */
  refused?(): Promise<Uint8Array>;
  /** True if it waits for something, and must stop waiting as soon as the agent is gone. */
  blocks?: boolean;
  /** True if it could write, though it is named as a read. */
  mayWrite?: boolean;
}

/** How long a read may go on once nobody wants it. */
const graceMs = 250;

/** An agent's connection and the one that we hold to the server for it. Requests go one at a time, in order. */
export class ProxiedConnection<AgentFrame extends Frame, ServerFrame extends Frame> {
  readonly agent: Peer<AgentFrame>;
  readonly #pass: Pass;
  /** Of the request under way. */
  #gone = new AbortController();
  #server: Peer<ServerFrame> | undefined;
  #busy = false;
  #over = false;
  /** Stops whatever the server is doing for this connection, where closing it would not. */
  interrupt = (): void => {};

  constructor(socket: Socket, cut: FrameReader<AgentFrame>, pass: Pass) {
    this.agent = new Peer(socket, cut);
    this.#pass = pass;
    void this.agent.ended.then(() => this.#gone.abort());
  }

  get over(): boolean {
    return this.#over;
  }

  /** From now on, what the server says between requests, such as a notification, goes straight to the agent. */
  join(server: Peer<ServerFrame>): void {
    this.#server = server;
    server.onArrival = () => this.#relayUnasked();
    if (this.#over) server.socket.end();
  }

  /** Resolves once the agent has its reply, or the connection is over. */
  async take(wireRequest: WireRequest): Promise<void> {
    this.#busy = true;
    this.#gone = new AbortController();
    if (!this.agent.open) this.#gone.abort();
    let real: Reply | undefined;
    const endpoint: Endpoint = {
      disposable: true,
      protocolFor: () => wireRequest.protocol,
      send: async (_call, unwanted) => {
        real = await this.#send(wireRequest, wireRequest.blocks ? this.#gone.signal : unwanted);
        return real;
      },
    };
    await new Promise<void>((resolve) => {
      const exchange: Exchange = {
        request: wireRequest.request,
        signal: this.#gone.signal,
        hangUp: () => void this.agent.socket.destroy(),
        // Cutting a request off loses any writes that were sent behind it.
        mayWrite: () => !wireRequest.blocks && (wireRequest.mayWrite === true || this.agent.hasUnread),
        respond: async (reply) => {
          await this.#deliver(wireRequest, reply, real);
          if (!this.agent.hasUnread) return;
          // The next request opens before this one closes, or the trial could end between two that were sent together.
          resolve();
          await nextTurn();
        },
      };
      void this.#pass(exchange, endpoint).then(resolve);
    });
    this.#busy = false;
    // The request is whole, so a later hang-up is nothing to it.
    this.#gone = new AbortController();
    this.#relayUnasked();
  }

  end(): void {
    this.#over = true;
    this.agent.socket.destroySoon();
    this.#server?.socket.end();
  }

  async #send({ send, blocks }: WireRequest, unwanted: AbortSignal): Promise<Reply> {
    let timer: NodeJS.Timeout | undefined;
    const abandon = (): void => {
      this.interrupt();
      this.end();
      this.#server?.socket.destroy();
    };
    const onUnwanted = (): void => {
      timer = setTimeout(abandon, blocks ? 0 : graceMs);
    };
    if (unwanted.aborted) onUnwanted();
    else unwanted.addEventListener('abort', onUnwanted);
    try {
      return await send();
    } catch (error) {
      abandon();
      throw error;
    } finally {
      clearTimeout(timer);
      unwanted.removeEventListener('abort', onUnwanted);
    }
  }

  async #deliver({ refused }: WireRequest, reply: Reply | null, real: Reply | undefined): Promise<void> {
    if (!reply) {
      // What an agent sent before it left is still carried out, as the server would have.
      if (!this.#gone.signal.aborted || real?.body.state !== 'complete') this.end();
      return;
    }
    const whole = reply.body.state === 'complete';
    const rest = whole && !real && refused ? [await refused()] : [];
    this.agent.write(Buffer.concat([reply.body.bytes(), ...rest]));
    if (!whole) this.end();
  }

  #relayUnasked(): void {
    if (this.#busy || !this.#server) return;
    for (let frame = this.#server.take(); frame; frame = this.#server.take()) this.agent.write(frame.bytes);
    if (!this.#server.open) this.end();
  }
}
