import { isObject, type Json, parseJson } from '../../core/json.ts';
import { operationsIn, withRoute } from '../../core/operation.ts';
import type { Step } from '../../core/step.ts';
import { groupBy } from '../measure/grouping.ts';

// What a recorded step says of the call that it holds.

/** HTTP's safe methods, SQL's and Redis's reads, and the verbs that tools which only look are named with. */
const READS =
  /^(get|head|options|query|select|show|list|search|find|read|fetch|look|lookup|view|describe|check|count|calculate|think|grep|glob|ls|cat|exists|scan|keys|ttl|[hm]get|hgetall|[lz]range|smembers)$/;

/** MCP reports a tool's failure under a 200. Inside a result's own text, these quotes would be escaped. */
const TOOL_ERROR = /"isError":\s*true|"jsonrpc":\s*"2\.0",\s*("id":[^,]+,\s*)?"error":\s*\{/;

/**
 * The record does not always say whether a call writes. A call with no visible change is classed by its verb, and an
 * unknown verb counts as a write.
 */
export function isWrite({ kind, name, changes, readOnly }: Step): boolean {
  if (kind !== 'tool' || readOnly) return false;
  return changes?.some(({ direct }) => !direct) || namesWrite(name);
}

export function namesWrite(name: string): boolean {
  const operations = operationsIn(name);
  if (operations.length > 0)
    return operations.some(({ type, fields }) =>
      type === 'rpc' ? fields.some(namesWrite) : !/^(query|subscription)$/.test(type),
    );
  const tool = name.includes(' ') ? name : name.replace(/^.*(__|\.)/, '');
  const [verb = ''] = tool.replace(/([a-z])([A-Z])/g, '$1 $2').split(/[\s_/-]/);
  return !READS.test(verb.toLowerCase());
}

/** Whether the service carried out the call, whatever reply the agent got. */
export function wasDone({ reached, real, request, operations }: Step): boolean {
  if (!request) return reached !== false;
  if (operations && real) return reached === true && real.status < 400 && !onlyErrors(parseJson(real.body));
  return reached === true && real !== null && real.status < 400 && !TOOL_ERROR.test(real.body);
}

/** GraphQL and JSON-RPC report a failure under a 200: with errors, and no data or result. */
function onlyErrors(reply: Json | undefined): boolean {
  if (Array.isArray(reply)) return reply.length > 0 && reply.every(onlyErrors);
  if (!isObject(reply) || !(reply.errors ?? reply.error)) return false;
  return Object.values(isObject(reply.data) ? reply.data : {}).every((value) => value === null);
}

/** Whether the agent got the service's own answer, whole. */
export function gotRealReply({ fault, request, delivered, real }: Step): boolean {
  if (!request) return fault === null;
  // With no fault, a reply that was respelt or had text planted in it is still the service's answer.
  const same = fault === null || (delivered?.status === real?.status && delivered?.body === real?.body);
  return delivered?.complete === true && same;
}

/** A call's name with `*` for each part of a path that holds a digit: `GET /orders/*`. */
export function routeOf(name: string): string {
  return withRoute(name, (route) => route.replace(/(?<=\/)(?!v\d+(\/|$))[^/]*\d[^/]*/g, '*'));
}

/** A looping agent may repeat one call 50,000 times. Comparing each try with every later one would take minutes. */
const MOST_RETRIES = 20;

/**
 * Gives the later steps that ask the same thing of the same service: the next few, and the last that succeeded.
 * `asked` gives what a step asks, as text.
 */
export function retriesIn(steps: readonly Step[], asked: (step: Step) => string): (step: Step) => Step[] {
  const byName = groupBy(steps, callOf);
  const places = new Map<Step, { tries: Step[]; at: number; lastGood: number }>();
  function placeAll(named: readonly Step[]): void {
    for (const tries of groupBy(named, asked).values()) {
      const lastGood = tries.findLastIndex((each) => gotRealReply(each) && wasDone(each));
      for (const [at, each] of tries.entries()) places.set(each, { tries, at, lastGood });
    }
  }
  return (step) => {
    if (!places.has(step)) placeAll(byName.get(callOf(step)) ?? []);
    const { tries = [], at = 0, lastGood = -1 } = places.get(step) ?? {};
    const end = at + 1 + MOST_RETRIES;
    return tries.slice(at + 1, end).concat(lastGood >= end ? tries.slice(lastGood, lastGood + 1) : []);
  };
}

function callOf({ service, name }: Step): string {
  return JSON.stringify([service, name]);
}
