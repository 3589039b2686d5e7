import type { JsonObject } from './json.ts';

// One route of a GraphQL or JSON-RPC API serves every operation, so a call's name has the operation after the route:
//
//   POST /graphql mutation Refund (refundOrder notify)
//   POST /rpc rpc (orders.refund)
//
// The operations of a batch are joined by "; ".

export interface Operation {
  /** `persisted` is a GraphQL operation whose text only the server has. */
  type: 'query' | 'mutation' | 'subscription' | 'persisted' | 'rpc';
  /** What the client calls it, if anything. */
  name?: string | undefined;
  /** GraphQL's root fields, JSON-RPC's method, or a persisted operation's id. */
  fields: { name: string; arguments: JsonObject }[];
  /** Its own part of the request, such as `query` and `variables`. */
  arguments: JsonObject;
}

const types = 'query|mutation|subscription|persisted|rpc';
const suffix = new RegExp(` (${types})(?: ([^\\s()]+))? \\(([^()]*)\\)$`);
const opening = new RegExp(`^(${types}) +[^/\\s]`, 'i');

/** The name of a call that sends these operations to a route. */
export function nameOfOperations(route: string, operations: readonly Operation[]): string {
  const word = (text: string): string => text.replace(/[\s();?]/g, '_');
  const names = operations.map(({ type, name, fields }) => {
    const inside = [...new Set(fields.map((field) => word(field.name)))].join(' ');
    return `${route} ${type}${name ? ` ${word(name)}` : ''} (${inside})`;
  });
  return [...new Set(names)].join('; ') || route;
}

interface NamedOperation {
  route: string;
  type: string;
  name: string | undefined;
  fields: string[];
}

/** What a call's name says of its operations. Empty for any other call. */
export function operationsIn(call: string): NamedOperation[] {
  if (!call.endsWith(')') || !/^\S+ \//.test(call)) return [];
  return call.split('; ').flatMap((part) => {
    const [whole = '', type, name, fields = ''] = suffix.exec(part) ?? [];
    return type ? [{ route: part.slice(0, -whole.length), type, name, fields: fields.split(' ') }] : [];
  });
}

/** A call's name without its operations. */
export function routeIn(call: string): string {
  return operationsIn(call)[0]?.route ?? call;
}

/** A call's name with its route passed through `change`, and its operations as they were. */
export function withRoute(call: string, change: (route: string) => string): string {
  const route = routeIn(call);
  return route === call ? change(call) : call.replaceAll(`${route} `, () => `${change(route)} `);
}

/** The ways to write an operation: `mutation refundOrder`, or `refundOrder`, and the same for its own name. */
export function spellingsOf({ type, name, fields }: NamedOperation): string[] {
  const labels = name ? [name, ...fields] : fields;
  const possible = type === 'persisted' ? [type, 'query', 'mutation'] : [type];
  return [...labels, ...possible.flatMap((each) => labels.map((label) => `${each} ${label}`))];
}

/** Whether a pattern names an operation by its type, as in `mutation refundOrder` or `rpc orders.*`. */
export function isOperationPattern(pattern: string): boolean {
  return opening.test(pattern.trim());
}

/** Apollo's answer to a hash that it has no text for. Nothing was run, and the client sends the text next. */
export function asksForText(reply: string): boolean {
  return (
    reply.length < 5000 &&
    /"(PersistedQueryNot(Found|Supported)|PERSISTED_QUERY_NOT_(FOUND|SUPPORTED))"/.test(reply)
  );
}
