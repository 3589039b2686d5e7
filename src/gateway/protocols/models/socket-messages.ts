import type { HttpRequest } from '../../../core/call.ts';
import { header } from '../../../core/headers.ts';
import type { Json } from '../../../core/json.ts';
import { textAt } from './fields.ts';

// Responses over a WebSocket, in the terms of HTTP:
// - The handshake is a GET. Its reply is a 101 that stays open, and streams any event that answers no request.
// - A `response.create` is a POST, and its events are a stream.
// - Any other message is a SEND, whose reply is empty.
// All have the handshake's path and headers, whose key tells one connection from another.

export const switchingProtocols = 101;

/** Which connection a request belongs to. Undefined over plain HTTP, and for a WebSocket that is not carried. */
export function connectionOf({ path, headers }: Pick<HttpRequest, 'path' | 'headers'>): string | undefined {
  return /^[^?]*\/responses\/?(\?|$)/.test(path) ? header(headers, 'sec-websocket-key') : undefined;
}

export function messageRequest(
  handshake: HttpRequest,
  bytes: Uint8Array,
  message: Json | undefined,
): HttpRequest {
  return { ...handshake, method: createsResponse(message) ? 'POST' : 'SEND', body: bytes };
}

export function createsResponse(message: Json | undefined): boolean {
  return textAt(message, '/type') === 'response.create';
}

/** One connection may have several responses under way, each in its own lane. */
export function laneOf(message: Json | undefined): string | undefined {
  return textAt(message, '/stream_id');
}

export function endsResponse(event: Json | undefined): boolean {
  return /^(error|response\.(completed|incomplete|failed|error))$/.test(textAt(event, '/type') ?? '');
}
