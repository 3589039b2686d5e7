// The Responses API holds a conversation as a list of items, part of which may be kept on the server.

import type { Json, JsonObject } from '../../../../core/json.ts';
import { objectsAt, textAt, without } from '../fields.ts';
import type { Turn } from '../model-api.ts';
import { isOutput, outputFor } from './items.ts';

/** The items that a request sends itself. */
export function inputOf(request: JsonObject): JsonObject[] {
  return typeof request.input === 'string'
    ? [{ role: 'user', content: request.input }]
    : objectsAt(request, '/input');
}

/** Most requests hold the whole conversation, and for those the earlier ones need not be read and kept. */
export function namesEarlier(request: JsonObject): boolean {
  const previous = textAt(request, '/previous_response_id') ?? conversationId(request);
  return previous !== undefined || inputOf(request).some(isReference);
}

/** All the items that the model sees, with those that the request only names taken from earlier turns. */
export function conversationOf(request: JsonObject, earlier: readonly Turn[]): JsonObject[] {
  const kept = new Map<string | undefined, JsonObject[]>();
  const keep = (id: string | undefined, items: JsonObject[]): unknown => id && kept.set(id, items);
  const resolve = (body: JsonObject): JsonObject[] => [
    ...(kept.get(textAt(body, '/previous_response_id') ?? conversationId(body)) ?? []),
    ...inputOf(body).flatMap((item) => (isReference(item) ? (kept.get(textAt(item, '/id')) ?? []) : [item])),
  ];
  for (const turn of earlier) {
    const output = objectsAt(turn.reply, '/output');
    const items = [...resolve(turn.request), ...output];
    for (const item of output) keep(textAt(item, '/id'), [item]);
    keep(textAt(turn.reply, '/id'), items);
    keep(conversationId(turn.request), items);
  }
  return resolve(request);
}

/**
 * The server refuses to go on from a reply whose tool calls have no results. So the request goes on from the reply before
 * that one, and itself holds what the agent was told. Where the server cannot go back, the calls that the agent never saw
 * are answered, and those that only the agent saw are added.
 */
export function afterRewrite(body: JsonObject, earlier: readonly Turn[]): JsonObject {
  const [previous, conversation] = [textAt(body, '/previous_response_id'), conversationId(body)];
  const at = earlier.findLastIndex(({ request, reply }) =>
    previous ? textAt(reply, '/id') === previous : conversation && conversationId(request) === conversation,
  );
  const { request, reply, withheld } = earlier[at] ?? {};
  if (!request || !withheld) return body;
  const told = objectsAt(reply, '/output').map((item) => without(item, 'id'));
  if (request.store === false || conversationId(request)) {
    const kept = objectsAt(withheld, '/output');
    const answered = inputOf(body).filter(isOutput);
    const hasCall = (items: JsonObject[], { call_id }: JsonObject): boolean =>
      items.some((item) => item.call_id === call_id);
    const added = told.filter((item) => hasCall(answered, item) && !hasCall(kept, item));
    const lost = notRun(kept).filter((output) => !hasCall(answered, output));
    return { ...body, input: [...lost, ...added, ...inputOf(body)] };
  }
  const before = afterRewrite(request, earlier.slice(0, at));
  return {
    ...without(body, 'previous_response_id'),
    ...(before.previous_response_id && { previous_response_id: before.previous_response_id }),
    input: [...inputOf(before), ...told, ...inputOf(body)],
  };
}

/** The server has none of the items that a fault wrote, so the request must hold them whole, and not by their ids. */
export function withOwnItems(body: JsonObject, earlier: readonly Turn[]): JsonObject {
  const written = earlier.flatMap(({ reply, withheld }) => (withheld ? objectsAt(reply, '/output') : []));
  const writtenAs = ({ id }: JsonObject): JsonObject | undefined => written.find((item) => item.id === id);
  if (!inputOf(body).some(writtenAs)) return body;
  const input = inputOf(body).map((item) => {
    const whole = writtenAs(item);
    return whole ? without(isReference(item) ? whole : item, 'id') : item;
  });
  return { ...body, input };
}

/** An output for each call that the agent was to run. */
function notRun(items: readonly JsonObject[]): JsonObject[] {
  const text = 'The call was lost, and did not run.';
  const shapes = new Map<Json | undefined, JsonObject>([
    ['function_call', { output: text }],
    ['custom_tool_call', { output: text }],
    ['apply_patch_call', { output: text, status: 'failed' }],
    ['shell_call', { output: [{ stdout: '', stderr: text, outcome: { type: 'exit', exit_code: 1 } }] }],
  ]);
  return items.flatMap((item) => {
    const shape = outputFor(item, items) ? undefined : shapes.get(item.type);
    return shape ? { type: `${item.type}_output`, call_id: item.call_id ?? null, ...shape } : [];
  });
}

/** The tools on offer, each with the `namespace` that it lies in, if any. Codex sends them as an item. */
export function toolsOf(request: JsonObject, items: readonly JsonObject[]): JsonObject[] {
  return [request, ...items.filter(({ type }) => type === 'additional_tools')]
    .flatMap((holder) => objectsAt(holder, '/tools'))
    .flatMap((tool) =>
      tool.type === 'namespace'
        ? objectsAt(tool, '/tools').map((inner) => ({ ...inner, namespace: tool.name ?? null }))
        : [tool],
    );
}

function conversationId(request: JsonObject): string | undefined {
  return textAt(request, '/conversation') ?? textAt(request, '/conversation/id');
}

/** A reference may leave out its type. */
function isReference({ type, role }: JsonObject): boolean {
  return type === 'item_reference' || (!type && !role);
}
