import { z } from 'zod';
import { asText, isObject, parseJson } from '../../core/json.ts';
import type { ToolCall } from '../../core/model.ts';
import type { Step } from '../../core/step.ts';
import { parsedArguments, stepsOfTurns, type Turn } from './conversation.ts';
import { anyJson } from './shape.ts';

/** A Chat Completions message, as τ-bench keeps it. */
export const messageSchema = z.object({
  role: z.enum(['system', 'developer', 'user', 'assistant', 'tool']),
  content: anyJson,
  tool_calls: z
    .array(
      z.object({ id: z.string().nullish(), function: z.object({ name: z.string(), arguments: anyJson }) }),
    )
    .nullish(),
});

type Message = z.infer<typeof messageSchema>;

/** τ-bench's `act` and `react` agents write their calls as text, and get the results as user messages. */
const ACTION = 'Action:';
const OUTPUT = 'API output: ';

/** The system prompt is not a step. */
export function stepsOf(messages: readonly Message[]): Step[] {
  return stepsOfTurns(
    messages.flatMap((message, i): Turn[] => {
      const { role } = message;
      const text = asText(message.content ?? '');
      if (role === 'assistant') return [{ role, text, toolCalls: callsIn(message, messages[i + 1]) }];
      if (role === 'user' && text.startsWith(OUTPUT))
        return [{ role: 'tool', text: text.slice(OUTPUT.length) }];
      return role === 'user' || role === 'tool' ? [{ role, text }] : [];
    }),
  );
}

function callsIn(message: Message, next: Message | undefined): ToolCall[] {
  if (message.tool_calls?.length) {
    return message.tool_calls.map(({ id, function: { name, arguments: written } }) => ({
      id: id ?? '',
      name,
      arguments: parsedArguments(written),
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
