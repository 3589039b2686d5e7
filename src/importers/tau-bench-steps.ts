import { z } from 'zod';
import { asText, isObject, type Json, parseJson } from '../core/json.ts';
import type { ToolCall } from '../core/model.ts';
import { blankStep, type Step } from '../core/step.ts';
import { unknownUsage } from '../core/usage.ts';

/** A Chat Completions message, as τ-bench keeps it. */
export const messageSchema = z.object({
  role: z.enum(['system', 'developer', 'user', 'assistant', 'tool']),
  content: z.json().optional(),
  tool_calls: z
    .array(
      z.object({ id: z.string().nullish(), function: z.object({ name: z.string(), arguments: z.json() }) }),
    )
    .nullish(),
});

type Message = z.infer<typeof messageSchema>;

/** τ-bench's `act` and `react` agents write their calls as text, and get the results as user messages. */
const ACTION = 'Action:';
const OUTPUT = 'API output: ';

/** User turns, model calls and tool calls, in order. The system prompt is not a step. */
export function stepsOf(messages: readonly Message[]): Step[] {
  const steps: Step[] = [];
  const occurrences = new Map<string, number>();
  const add = (kind: Step['kind'], name: string, fields: Partial<Step>): void => {
    const occurrence = (occurrences.get(`${kind} ${name}`) ?? 0) + 1;
    occurrences.set(`${kind} ${name}`, occurrence);
    steps.push({ ...unseen, index: steps.length + 1, kind, name, occurrence, ...fields });
  };
  let unanswered: ToolCall[] = [];
  for (const [i, message] of messages.entries()) {
    const text = asText(message.content ?? '');
    const [call] = unanswered;
    if (message.role === 'assistant') {
      unanswered = callsIn(message, messages[i + 1]);
      add('model', 'model', { completion: { text, toolCalls: unanswered, usage: unknownUsage } });
    } else if (call && (message.role === 'tool' || text.startsWith(OUTPUT))) {
      unanswered = unanswered.slice(1);
      const result = message.role === 'tool' ? text : text.slice(OUTPUT.length);
      add('tool', call.name, { arguments: call.arguments, result });
    } else if (message.role === 'user') {
      add('user', 'user', { arguments: text });
    }
  }
  return steps;
}

function callsIn(message: Message, next: Message | undefined): ToolCall[] {
  if (message.tool_calls?.length) {
    return message.tool_calls.map(({ id, function: { name, arguments: written } }) => ({
      id: id ?? '',
      name,
      arguments: parsed(written),
    }));
  }
  if (!asText(next?.content ?? '').startsWith(OUTPUT)) return [];
  const action = parseJson(
    asText(message.content ?? '')
      .split(ACTION)
      .at(-1) ?? '',
  );
  return isObject(action) && typeof action.name === 'string'
    ? [{ id: '', name: action.name, arguments: action.arguments ?? null }]
    : [];
}

function parsed(written: Json): Json {
  return typeof written === 'string' ? (parseJson(written) ?? written) : written;
}

const unseen = { ...blankStep, reached: true };
