import { Body } from '../../../core/body.ts';
import type { Reply } from '../../../core/call.ts';
import { bytesOf, framesIn, limitBytes } from '../../../gateway/protocols/frames.ts';
import { cutMessage, type Message, message } from '../../../gateway/protocols/postgres/messages.ts';
import { Session } from '../../../gateway/protocols/postgres/session.ts';
import type { Conversation } from '../wire/conversation.ts';
import type { Peer } from '../wire/peer.ts';

interface Line {
  agent: Peer<Message>;
  server: Peer<Message>;
  session: Session;
}

const flush = message('H');

/** Carries the requests of a connection that has logged in, each as one call. */
export async function relay(talk: Conversation<Message, Message>, server: Peer<Message>): Promise<void> {
  const line: Line = { agent: talk.agent, server, session: new Session() };
  for await (const request of requestsOf(talk.agent)) {
    if (talk.over) return;
    const { protocol, body, mayWrite } = line.session.asked(request);
    await talk.take({
      request: { method: request.map(({ type }) => type).join(''), path: '', headers: [], body },
      protocol,
      mayWrite,
      send: async () => replyOf(await ask(request, line), server),
      refused: async () => bytesOf((await ask(failing(request), line)).filter(({ type }) => type === 'Z')),
    });
  }
}

/** Groups messages so that each group runs at most one statement text, and ends where the client may wait. */
async function* requestsOf(agent: Peer<Message>): AsyncGenerator<Message[]> {
  let request: Message[] = [];
  for (let next = await agent.next(); next && next.type !== 'X'; next = await agent.next()) {
    // The server ignores the rest of a COPY that has failed, and a Flush with nothing to flush.
    if ('dcf'.includes(next.type) || (next.type === 'H' && request.length === 0)) continue;
    const executes = request.some(({ type }) => type === 'E');
    if (request.length > 0 && ('QF'.includes(next.type) || (executes && 'PBE'.includes(next.type)))) {
      yield request;
      request = [];
    }
    request.push(next);
    if ('PBDEC'.includes(next.type) || (next.type === 'H' && agent.peek()?.type === 'S')) continue;
    yield request;
    request = [];
  }
}

/** Sends a request, and gives every message of its answer. */
async function ask(request: readonly Message[], line: Line): Promise<Message[]> {
  const { server, session } = line;
  const last = request.at(-1)?.type ?? '';
  const untilReady = last === 'S' || (!session.skipping && 'QF'.includes(last));
  server.write(untilReady ? bytesOf(request) : Buffer.concat([bytesOf(request), flush]));
  // Without a ReadyForQuery to wait for, each of these messages has one last answer, unless an error ends them all.
  let awaited = session.skipping ? 0 : request.filter(({ type }) => 'PBDEC'.includes(type)).length;
  const reply: Message[] = [];
  let size = 0;
  while (untilReady || awaited > 0) {
    const said = await server.next();
    if (!said) break;
    reply.push(said);
    size += said.bytes.length;
    if (size > limitBytes) throw new Error('the reply is too large for the gateway');
    if (said.type === 'Z') break;
    if (said.type === 'G') await copyIn(reply.splice(0), last, line);
    else if (said.type === 'E') awaited = 0;
    else if ('123TnCIs'.includes(said.type)) awaited--;
  }
  session.answered(request, reply);
  return reply;
}

/** The client sends nothing until it is told to, so this much of the reply cannot wait for a fault. */
async function copyIn(soFar: readonly Message[], last: string, { agent, server }: Line): Promise<void> {
  agent.write(bytesOf(soFar));
  let next = await agent.next();
  for (; next && 'dHS'.includes(next.type); next = await agent.next()) server.write(next.bytes);
  server.write(next && 'cf'.includes(next.type) ? next.bytes : message('f', 'the client went away'));
  if (last === 'Q') return;
  // The server ignored the Sync or Flush that came with the statement, so the client sends another.
  if (last !== 'S') return server.write(flush);
  do next = await agent.next();
  while (next?.type === 'H');
  server.write(message('S'));
}

/** A request of the same shape that the server will reject, so that it aborts the transaction as the fault's error implies. */
function failing(request: readonly Message[]): Message[] {
  const last = request.at(-1)?.type;
  const invalid = 'fault injected by seatrial';
  const messages = last === 'Q' ? [message('Q', invalid)] : [message('P', '', invalid, Buffer.alloc(2))];
  return framesIn(Buffer.concat(last === 'S' ? [...messages, message('S')] : messages), cutMessage);
}

function replyOf(messages: readonly Message[], server: Peer<Message>): Reply {
  if (!server.open && messages.length === 0) throw new Error('the server closed the connection');
  const status = messages.some(({ type }) => type === 'E') ? 400 : 200;
  return { status, headers: [], body: Body.of(bytesOf(messages), server.open ? 'complete' : 'cut') };
}
