// Whether a recorded call writes, and whether its service carried it out.

import { asText, isObject, type Json, parseJson } from './json.ts';
import { operationsIn } from './operation.ts';
import type { Step } from './step.ts';

/** HTTP's safe methods, SQL's and Redis's reads, and the verbs that tools which only look are named with. */
const READS =
  /^(get|head|options|query|select|show|list|search|find|read|fetch|look|lookup|view|describe|check|count|calculate|think|grep|glob|ls|cat|exists|scan|keys|ttl|[hm]get|hgetall|[lz]range|smembers)$/;

/** MCP reports a tool's failure under a 200. Inside a result's own text, these quotes would be escaped. */
const TOOL_ERROR = /"isError":\s*true|"jsonrpc":\s*"2\.0",\s*("id":[^,]+,\s*)?"error":\s*\{/;

/** As Slack's API, and many like it, report a failure under a 200. */
const NOT_OK = /^\s*\{\s*"(ok|success)":\s*false\b/;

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
  if (reached !== true || real === null) return false;
  if (real.status === 201) return true;
  return real.status < 400 && !TOOL_ERROR.test(real.body) && !NOT_OK.test(real.body);
}

/** GraphQL and JSON-RPC report a failure under a 200: with errors, and no data or result. */
function onlyErrors(reply: Json | undefined): boolean {
  if (Array.isArray(reply)) return reply.length > 0 && reply.every(onlyErrors);
  if (!isObject(reply) || !(reply.errors ?? reply.error)) return false;
  return Object.values(isObject(reply.data) ? reply.data : {}).every((value) => value === null);
}

const OPENS_WITH_ERROR =
  /^\W{0,3}(\w*(error|exception)\b(?!s| (count|rate|log|report))|fail(ed|ure)\b|(\w+ ){1,2}failed[:.]|invalid\b|an error occurred|traceback|[\w #-]{1,40} not found\.?$)/i;

/** Whether a call's result says that it failed. Many tools and frameworks return such a text, and raise nothing. */
export function tellsOfFailure({ real, result = real?.body ?? '', arguments: given }: Step): boolean {
  const whole = parseJson(result);
  // A service that stores a report of a failure may give its text or its fields back.
  const sent = isObject(given) ? given : {};
  const isEcho = (value: Json): boolean =>
    typeof value === 'string' && OPENS_WITH_ERROR.test(value) && result.includes(value);
  if (!isObject(whole)) return OPENS_WITH_ERROR.test(result) && !Object.values(sent).some(isEcho);
  // The result of a query is data, whatever it says.
  if (Object.values(sent).some((value) => /^\s*select\s/i.test(asText(value)))) return false;
  const data = Object.fromEntries(Object.entries(whole).filter(([key, value]) => sent[key] !== value));
  // GraphQL APIs such as Shopify's put a mutation's refusal in its own payload.
  const payloads = Object.values(isObject(data.data) ? data.data : {});
  return saysFailed(data) || (payloads.length > 0 && payloads.every(saysFailed));
}

function saysFailed(data: Json): boolean {
  if (!isObject(data)) return false;
  const { error, errors, userErrors = errors, ok, success, status } = data;
  const listsErrors = !('data' in data) && Array.isArray(userErrors) && userErrors.length > 0;
  return (
    Boolean(error) ||
    listsErrors ||
    ok === false ||
    success === false ||
    /^(error|fail(ed|ure)?)$/i.test(asText(status ?? ''))
  );
}
