import type { HttpRequest, Meaning } from '../../../core/call.ts';
import { asText, atPointer, type JsonObject } from '../../../core/json.ts';
import { messageIn } from './framing.ts';
import type { Message, Tools } from './message.ts';

const byHttpMethod: Record<string, string> = {
  GET: 'listen',
  DELETE: 'end session',
  POST: 'invalid message',
};

/** A tool may write, unless its server has listed it with `readOnlyHint`. */
export function meaningOf(request: HttpRequest, tools: Tools): Meaning {
  const message = messageIn(request);
  if (!message) return housekeeping(byHttpMethod[request.method] ?? request.method, {});
  const { method, params, fields } = message;
  if (method === undefined)
    return housekeeping('response', { result: fields.result ?? fields.error ?? null });
  if (method === 'tools/call') {
    const name = asText(params.name ?? method);
    const effect = atPointer(tools.get(name), '/annotations/readOnlyHint') === true ? 'read' : 'write';
    return { kind: 'tool', name, effect, arguments: params.arguments ?? {} };
  }
  return method === 'resources/read' || method === 'prompts/get'
    ? { kind: 'tool', name: method, effect: 'read', arguments: substanceOf(message) }
    : housekeeping(method, substanceOf(message));
}

/** The parameters without `_meta`, which holds a progress token or trace ids that differ on every attempt. */
export function substanceOf({ params: { _meta, ...substance } }: Message): JsonObject {
  return substance;
}

function housekeeping(name: string, given: JsonObject): Meaning {
  return { kind: 'session', name, effect: 'none', arguments: given };
}
