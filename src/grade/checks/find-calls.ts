import { callPattern, isRoutePattern } from '../../core/call-pattern.ts';
import { isObject, type Json, type JsonObject } from '../../core/json.ts';
import { asksForText, nameOfOperations, routeIn } from '../../core/operation.ts';
import type { Step } from '../../core/step.ts';
import { otherNamesOf } from '../../gateway/protocols/postgres/sql.ts';

export interface FoundCall {
  step: Step;
  arguments: Json;
}

/** Steps by their own name, and else the model's tool calls that steps carried out, each tool call once. */
export function callsLike(text: string, steps: readonly Step[]): FoundCall[] {
  const matches = callPattern(text);
  // A stored run holds a copy of the tool call in each step that carried it out.
  const keyOf = ({ toolCall }: Step): unknown =>
    toolCall?.id ? `${toolCall.askedAt} ${toolCall.id}` : toolCall;
  const seen = new Set(
    steps.filter(({ kind, name, operations }) => kind === 'tool' && !operations && matches(name)).map(keyOf),
  );
  return steps.flatMap((step): FoundCall[] => {
    const { name, kind, toolCall } = step;
    // Where the model's tool has the operation's name, the tool call is what is counted.
    const byOperation = step.operations && !matches(routeIn(name));
    if (byOperation && matches(name) && !(toolCall && matches(toolCall.name)))
      return operationsLike(matches, step);
    if (!byOperation && matches(name) && (kind === 'tool' || isRoutePattern(text))) return [asCall(step)];
    // A Redis command may be named with its key, as a statement is with its table.
    if (text.includes(' ') && forEachKey(step).some(({ key }) => matches(`${name} ${key}`)))
      return [asCall(step)];
    if (name === 'DeleteObjects' && matches('DeleteObject')) return eachDeletion(step);
    if (/^(SELECT|INSERT|UPDATE|DELETE)\b/i.test(text) && otherNamesOf(sqlOf(step) ?? '').some(matches))
      return [asCall(step)];
    if (!toolCall || !matches(toolCall.name) || seen.has(keyOf(step))) return [];
    seen.add(keyOf(step));
    return [{ step, arguments: toolCall.arguments }];
  });
}

/** The text of a step that is a statement to a database. */
export function sqlOf({ arguments: given }: Step): string | undefined {
  const isStatement = isObject(given) && Object.keys(given).join() === 'sql,parameters';
  return isStatement && typeof given.sql === 'string' ? given.sql : undefined;
}

/** S3 deletes many objects in one call. */
function eachDeletion(step: Step): FoundCall[] {
  const { keys, ...rest } = isObject(step.arguments) ? step.arguments : {};
  return Array.isArray(keys) ? keys.map((key) => ({ step, arguments: { ...rest, key } })) : [];
}

function asCall(step: Step): FoundCall {
  return {
    step,
    get arguments() {
      return step.arguments;
    },
  };
}

/** Each root field or method that matches is a call, with its own arguments over those of its request. */
function operationsLike(matches: (name: string) => boolean, step: Step): FoundCall[] {
  if (asksForText(step.real?.body ?? '')) return [];
  const route = routeIn(step.name);
  const found = (step.operations ?? []).flatMap((operation): JsonObject[] => {
    const { fields, arguments: request } = operation;
    const own = fields.filter((field) =>
      matches(nameOfOperations(route, [{ ...operation, name: undefined, fields: [field] }])),
    );
    if (own.length > 0) return own.map((field) => ({ ...request, ...field.arguments }));
    return matches(nameOfOperations(route, [operation]))
      ? [Object.assign({}, request, ...fields.map((field) => field.arguments))]
      : [];
  });
  // The name of a whole batch matches none of its parts.
  return (found.length > 0 ? found : [step.arguments]).map((given) => ({ step, arguments: given }));
}

/** A Redis command's arguments, once for each key or channel that it names. Its step has only the first under `key`. */
export function forEachKey({ name, arguments: given }: Step): JsonObject[] {
  if (!isObject(given) || !Array.isArray(given.args)) return [];
  if (/^S?PUBLISH$/.test(name)) return [{ ...given, key: given.args[0] ?? null }];
  if (/^[PS]?SUBSCRIBE$/.test(name)) return given.args.map((key) => ({ ...given, key }));
  if (given.key === undefined) return [];
  const others = /^(DEL|UNLINK|EXISTS|MGET|TOUCH|WATCH|RENAME(NX)?)$/.test(name)
    ? given.args
    : given.args.filter((_, at) => /^MSET(NX)?$/.test(name) && at % 2 === 1);
  return [given.key, ...others].map((key) => ({ ...given, key }));
}
