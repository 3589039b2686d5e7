import type { HttpRequest, Reply } from '../../../core/call.ts';
import type { Json } from '../../../core/json.ts';
import { estimateTokens } from '../../../core/usage.ts';
import { jsonReply } from '../../../gateway/protocols/content.ts';
import { routeOf } from '../../../gateway/protocols/http.ts';
import { parsed } from '../../../gateway/protocols/models/protocol.ts';
import type { SideCall } from '../../../gateway/protocols/models/side-calls.ts';

/** A script's answer to a side call. Each body holds the fields of all three providers, whose paths overlap. */
export function answerSideCall(kind: SideCall, request: HttpRequest): Reply {
  if (kind === 'websocket') return noWebSockets();
  if (kind === 'count') {
    const tokens = estimateTokens(parsed(request).body);
    return jsonReply(200, { object: 'response.input_tokens', input_tokens: tokens, totalTokens: tokens });
  }
  if (kind !== 'models') return jsonReply(200, {});
  const named = /\/models\/(.+)$/.exec(routeOf(request))?.[1];
  const all = [modelCard('script')];
  return jsonReply(
    200,
    named ? modelCard(named) : { object: 'list', data: all, models: all, has_more: false },
  );
}

/** The gateway carries no WebSockets, and a client that is told so can fall back to HTTP. */
export function noWebSockets(): Reply {
  return jsonReply(426, { error: { message: 'This model is served over HTTP only.' } });
}

function modelCard(id: string): Json {
  return {
    id,
    object: 'model',
    created: 0,
    owned_by: 'seatrial',
    type: 'model',
    display_name: id,
    created_at: '1970-01-01T00:00:00Z',
    name: `models/${id}`,
    supportedGenerationMethods: ['generateContent', 'countTokens'],
  };
}
