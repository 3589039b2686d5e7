// The gateway cannot tell where one request of an unknown protocol ends. So a connection is cut into turns: it is
// opened, and then the agent sends, each time that the server has said something since. Each turn is a step.

import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { Body, type Meaning, type Protocol, type Reply } from '../../../core/call.ts';
import type { Pass } from '../../../core/service.ts';
import { within } from '../../../core/time.ts';
import { connectionFaults, undamaged } from '../../../gateway/protocols/frames.ts';

/** How long a server has to begin the reply that a fault will lose. Some messages get none. */
const replyMs = 2000;

export async function relay(agent: Socket, port: number, pass: Pass): Promise<void> {
  const gone = new AbortController();
  let server: Socket | undefined;
  /** What the server has said during a turn, which reaches the agent only if the turn's reply does. */
  let held: Buffer[] | undefined;
  let onReply = (): void => {};
  let isAgentsTurn = true;
  agent.once('close', () => gone.abort());

  /** False if a fault ended the connection. */
  async function turn(meaning: Omit<Meaning, 'kind'>, act: () => Promise<unknown>): Promise<boolean> {
    let delivered = false;
    held = [];
    const replied = new Promise<void>((resolve) => {
      onReply = resolve;
    });
    const protocol: Protocol = {
      ...undamaged,
      read: () => ({ kind: 'tool', ...meaning }),
      identity: JSON.stringify(meaning.arguments),
      faults: connectionFaults,
      finished: async () => (await within(replied, replyMs)) !== undefined,
      refusal: (status) => ({ status, headers: [], body: Body.of('', 'cut') }),
    };
    await pass(
      {
        request: { method: meaning.name, path: '', headers: [], body: new Uint8Array() },
        signal: gone.signal,
        hangUp: () => void agent.destroy(),
        async respond(reply) {
          delivered = reply?.body.state === 'complete';
        },
      },
      {
        disposable: true,
        protocolFor: () => protocol,
        send: (): Promise<Reply> => act().then(() => ({ status: 200, headers: [], body: Body.of('') })),
      },
    );
    if (!delivered) return false;
    if (held.length > 0) agent.write(Buffer.concat(held));
    held = undefined;
    if (server?.readableEnded) agent.end();
    return true;
  }

  function open(): Promise<unknown> {
    const socket = connect({ host: '127.0.0.1', port, allowHalfOpen: true, noDelay: true });
    server = socket;
    agent.on('drain', () => socket.resume());
    socket
      .on('data', (bytes: Buffer) => {
        isAgentsTurn = true;
        onReply();
        if (held) held.push(bytes);
        else if (!agent.write(bytes)) socket.pause();
      })
      .on('end', () => (held ? onReply() : agent.end()))
      .on('error', () => agent.destroy());
    return once(socket, 'connect');
  }

  const write = (bytes: Buffer): Promise<unknown> => new Promise((resolve) => server?.write(bytes, resolve));
  try {
    if (!(await turn({ name: 'connect', effect: 'none', arguments: null }, open))) throw new Error('cut');
    for await (const bytes of agent.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
      const opensTurn = isAgentsTurn;
      isAgentsTurn = false;
      // The bytes may hold a password in any form, so the record gets only enough to tell a repeat.
      const digest = opensTurn ? createHash('sha256').update(bytes).digest('hex').slice(0, 8) : '';
      if (!opensTurn) await write(bytes);
      else if (!(await turn({ name: 'send', effect: 'write', arguments: { digest } }, () => write(bytes))))
        throw new Error('cut');
    }
    server?.end();
    if (!agent.closed) await once(agent, 'close');
  } catch {
    agent.destroy();
  }
  server?.destroySoon();
}
