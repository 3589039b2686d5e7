// Reads the items of the Responses API as messages and tool calls.

import { asText, isObject, type Json, type JsonObject } from '../../../../core/json.ts';
import type { HostedCall, Message, ToolCall } from '../../../../core/model.ts';
import {
  assistantMessage,
  contentAt,
  joinedTurns,
  objectsAt,
  textAt,
  toolArguments,
  without,
  withToolNames,
  writeContent,
} from '../fields.ts';

/** One reply of the model is several items, and becomes one message. Reasoning and hosted tools are left out. */
export function messagesOf(items: readonly JsonObject[]): Message[] {
  return withToolNames(joinedTurns(items.flatMap(readItem)));
}

/** The calls among a reply's items that OpenAI ran itself. */
export function hostedCallsIn(items: readonly JsonObject[]): HostedCall[] {
  return items.flatMap((item) => {
    const output = outputFor(item, items);
    if (!isHosted(item) && !output) return [];
    const result = output ? outputText(output) : (textAt(item, '/output') ?? textAt(item, '/error'));
    return readCalls(item).map((call) => ({ ...call, result }));
  });
}

/** A hosted shell's call looks like one for the agent, but its output is in the same reply. */
export function outputFor(
  { type, call_id }: JsonObject,
  items: readonly JsonObject[],
): JsonObject | undefined {
  if (!call_id || !asText(type ?? '').endsWith('_call')) return undefined;
  return items.find((item) => item.call_id === call_id && isOutput(item));
}

export function isOutput(item: JsonObject): boolean {
  return /(_call|^tool_search)_output$/.test(textAt(item, '/type') ?? '');
}

/** Only a call that the agent must run has a `call_id`, though some servers leave it out of a function's. */
function isHosted({ type, call_id, execution }: JsonObject): boolean {
  const isOwn = typeof call_id === 'string' && execution !== 'server';
  return /(?<!function|custom_tool)_call$/.test(asText(type ?? '')) && !isOwn;
}

/** A request for approval is no call yet, and the calls that a `program` makes are items of their own. */
const knownItems =
  /^(message|agent_message|(reasoning|compaction)\w*|current_time_reminder|configuration_update|program|additional_tools|mcp_list_tools|mcp_approval_\w+|\w+_(call|output))$/;

export function unreadItemIn(items: readonly JsonObject[]): string | undefined {
  const type = items.map((item) => textAt(item, '/type') ?? 'message').find((each) => !knownItems.test(each));
  if (type) return `an output item of type "${type}"`;
  const parts = items
    .filter(({ role }) => role === 'assistant')
    .flatMap((item) => objectsAt(item, '/content'));
  const part = parts
    .map((each) => textAt(each, '/type') ?? 'text')
    .find((each) => !/text|refusal|audio|image/.test(each));
  return part && `a content part of type "${part}"`;
}

function readItem(item: JsonObject): Message[] {
  const type = textAt(item, '/type') ?? 'message';
  const id = textAt(item, '/call_id');
  if (type.endsWith('_call') && !isHosted(item)) return [assistantMessage('', readCalls(item))];
  if (isOutput(item))
    return [{ role: 'tool', content: outputText(item), toolCallId: id ?? textAt(item, '/id') ?? '' }];
  if (type !== 'message') return [];
  const content = contentAt(item, '/content') || contentAt(item, '/content/0/refusal');
  return [{ role: item.role === 'user' || item.role === 'assistant' ? item.role : 'system', content }];
}

/** A computer's call may be a batch of actions, with one result. Each is a call, as it is when it comes alone. */
function readCalls(item: JsonObject): ToolCall[] {
  const actions = objectsAt(item, '/actions');
  return actions.length > 0 ? actions.map((action) => readCall({ ...item, action })) : [readCall(item)];
}

/** A built-in tool, such as `shell_call`, has no name but its type, and may have its arguments among its own fields. */
function readCall(item: JsonObject): ToolCall {
  const isFields = !('name' in item || 'arguments' in item);
  const fields = without(item, 'id', 'call_id', 'type', 'status', 'result', 'results', 'output', 'outputs');
  return {
    id: textAt(item, '/call_id') ?? textAt(item, '/id') ?? '',
    name: textAt(item, '/name') ?? asText(item.type ?? '').replace(/_call$/, ''),
    arguments:
      item.input ?? item.action ?? item.operation ?? (isFields ? fields : toolArguments(item.arguments)),
  };
}

function outputText(item: JsonObject): string {
  return contentAt(item, '/output') || asText(structured(item.output));
}

/** A shell's output is a list of records, and has no text part. */
function structured(output: Json | undefined): Json {
  return textAt(output, '/0/stdout') === undefined ? '' : (output ?? '');
}

/** A shell's output must stay a list of records, and a screenshot has no text to replace. */
export function writeOutput(item: JsonObject, text: string): void {
  if (structured(item.output)) item.output = [{ ...objectsAt(item, '/output')[0], stdout: text, stderr: '' }];
  else if ('output' in item && !isObject(item.output)) writeContent(item, 'output', text);
}
