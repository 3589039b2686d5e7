import { atPointer, isObject, type Json, type JsonObject } from '../../../core/json.ts';
import type { Flaw, Said } from '../../../core/model.ts';
import { numberAt, objectsAt, textAt } from './fields.ts';

// Each test reads the fields of all the providers, whose names do not clash.

/** True if the request has the provider's promise that a reply will not have this flaw. An agent may rely on that. */
export function isRuledOut(flaw: Flaw, request: JsonObject, { toolCalls }: Said): boolean {
  if (flaw === 'duplicate-call')
    return (
      request.parallel_tool_calls === false ||
      atPointer(request, '/tool_choice/disable_parallel_tool_use') === true
    );
  if (flaw === 'unknown-tool') return namedTool.some((at) => textAt(request, at));
  if (flaw !== 'broken-arguments' && flaw !== 'missing-argument') return false;
  return [...objectsAt(request, '/tools'), ...objectsAt(request, '/toolConfig/tools')]
    .map((tool) => tool.function ?? tool.toolSpec ?? tool)
    .some(
      (tool) => isObject(tool) && tool.strict === true && toolCalls.some(({ name }) => name === tool.name),
    );
}

/** Where a request names the tool that the model must call. */
const namedTool = [
  '/tool_choice/name',
  '/tool_choice/function/name',
  '/toolConfig/toolChoice/tool/name',
  '/toolConfig/functionCallingConfig/allowedFunctionNames/0',
];

/** False if a reply that we wrote in this one's place would lack something that the agent or the server needs. */
export function canBeRewritten(request: JsonObject, reply: Json): boolean {
  const choices = numberAt(request, '/n') ?? numberAt(request, '/generationConfig/candidateCount') ?? 1;
  // Only calls of functions can be written, and not those of OpenAI's built-in tools or its older `functions`.
  const callsBuiltIn = objectsAt(reply, '/output').some(
    ({ type, call_id }) => call_id && type !== 'function_call' && type !== 'custom_tool_call',
  );
  // An Anthropic thread would go on from the server's own copy of the reply.
  return choices === 1 && !callsBuiltIn && !request.functions && !request.thread;
}
