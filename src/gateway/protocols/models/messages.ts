import type { Message, ToolCall } from '../../../core/model.ts';

export function assistantMessage(content: string, toolCalls: ToolCall[]): Message {
  return toolCalls.length > 0 ? { role: 'assistant', content, toolCalls } : { role: 'assistant', content };
}

/** No message for no text. */
export function textMessage(role: 'system' | 'user', content: string): Message[] {
  return content ? [{ role, content }] : [];
}

/** Gives each tool result the name of the call that it answers, which most APIs leave out. */
export function withToolNames(messages: readonly Message[]): Message[] {
  const names = new Map<string | undefined, string>();
  return messages.map((message) => {
    for (const { id, name } of message.toolCalls ?? []) names.set(id, name);
    if (message.role !== 'tool') return message;
    return { ...message, name: message.name || (names.get(message.toolCallId) ?? '') };
  });
}
