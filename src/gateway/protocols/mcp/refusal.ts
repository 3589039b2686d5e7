import { STATUS_CODES } from 'node:http';
import type { Reply } from '../../../core/call.ts';
import { jsonReply, retryHeaders } from '../content.ts';
import { errorCodes, errorResponse, type Message, statelessRevision } from './message.ts';

/** The MCP server itself, or a proxy before it, turns the request away. */
export function transportRefusal(request: Message | undefined, status: number, retryAfterMs?: number): Reply {
  const data = { status, ...(retryAfterMs !== undefined && { retryAfterMs: Math.ceil(retryAfterMs) }) };
  const error = errorResponse(request?.id, errorCodes.internal, sentence(status, retryAfterMs), data);
  return jsonReply(status, error, retryHeaders(retryAfterMs));
}

/** The call itself succeeds, and the tool reports that whatever is behind it turned it away. */
export function toolRefusal(request: Message, status: number, retryAfterMs?: number): Reply {
  const result = {
    content: [{ type: 'text', text: sentence(status, retryAfterMs) }],
    isError: true,
    ...(statelessRevision(request) && { resultType: 'complete' }),
  };
  return jsonReply(200, { jsonrpc: '2.0', id: request.id ?? null, result });
}

/** The wait is in the text too, since clients show neither the agent nor its model a reply's headers. */
function sentence(status: number, retryAfterMs: number | undefined): string {
  const advice = retryAfterMs === undefined ? '' : ` Retry after ${Math.ceil(retryAfterMs / 1000)} s.`;
  return `${status} ${STATUS_CODES[status] ?? 'Error'}.${advice}`;
}
