import type { ServerHttp2Stream } from 'node:http2';
import type { Requests } from '../protocol.ts';

type Handler<Given, Reply> = [Reply] extends ['bytes' | null]
  ? (given: Given, stream: ServerHttp2Stream) => void | Promise<void>
  : (given: Given, stream: ServerHttp2Stream) => Reply | Promise<Reply>;

/** One whose reply is bytes responds on the stream itself. */
export type Handlers = { [Name in keyof Requests]: Handler<Requests[Name][0], Requests[Name][1]> };
