import { randomUUID } from 'node:crypto';
import { header, isEventStream } from '../../../core/headers.ts';
import type { JsonObject } from '../../../core/json.ts';
import { sentEvents } from '../../stream-events.ts';
import { jsonEvents, type Preset, paragraphs, sentError, sentNo, textAt, withFields } from './preset.ts';

/** What `useChat` of Vercel's AI SDK sends from version 5 on, and the UI message stream that it reads. */
export const vercelAi: Preset = {
  inputAt: '/messages',
  open() {
    const id = randomUUID();
    // The client keeps the history, with the tool calls and results of each reply.
    const messages: JsonObject[] = [];
    return async (turn) => {
      messages.push({ id: randomUUID(), role: 'user', parts: [{ type: 'text', text: turn.input }] });
      const { text: body, headers } = await turn.post(
        withFields({ id, messages, trigger: 'submit-message' }, turn),
      );
      // `toTextStreamResponse` sends the text alone.
      if (!isEventStream(headers) && header(headers, 'content-type')?.startsWith('text/plain')) {
        messages.push({ id: randomUUID(), role: 'assistant', parts: [{ type: 'text', text: body }] });
        return { text: body };
      }
      const chunks = jsonEvents(body);
      if (!chunks.some(({ type }) => type)) return sentNo('UI message stream', body);
      const parts = partsOf(chunks);
      const messageId = chunks.find(({ type }) => type === 'start')?.messageId ?? randomUUID();
      const message = { id: messageId, role: 'assistant', parts };
      messages.push(message);
      const text = paragraphs(parts.map((part) => (part.type === 'text' ? textAt(part, '/text') : '')));
      return { text, data: message, problem: problemIn(chunks, body) };
    };
  },
};

function problemIn(chunks: readonly JsonObject[], body: string): string | undefined {
  const error = chunks.find(({ type }) => type === 'error');
  if (error) return sentError(error.errorText);
  if (chunks.some(({ type }) => type === 'abort')) return 'aborted its stream';
  const finish = chunks.findLast(({ type }) => type === 'finish');
  if (finish?.finishReason === 'error') return 'finished its stream with an error';
  return finish || sentEvents(body).at(-1)?.text === '[DONE]'
    ? undefined
    : 'ended its stream with neither "finish" nor [DONE]';
}

/** The state that each of these chunks leaves a tool's part in. */
const toolEndings: Readonly<Record<string, string>> = {
  'tool-input-error': 'output-error',
  'tool-output-available': 'output-available',
  'tool-output-error': 'output-error',
};

/** The parts of the assistant's message. A tool call with no result is left out, since a model would refuse it. */
function partsOf(chunks: readonly JsonObject[]): JsonObject[] {
  const parts: JsonObject[] = [];
  const byKey = new Map<string, JsonObject>();
  function partFor(key: string, first: JsonObject): JsonObject {
    const part = byKey.get(key) ?? first;
    if (part === first) parts.push(part);
    byKey.set(key, part);
    return part;
  }

  for (const chunk of chunks) {
    const type = textAt(chunk, '/type');
    const [kind = '', phase] = type.split('-');
    const { providerMetadata, toolName, toolCallId = '' } = chunk;
    if (type === 'start-step') parts.push({ type: 'step-start' });
    else if (kind === 'text' || (kind === 'reasoning' && phase !== 'file')) {
      const key = `${kind} ${chunk.id}`;
      const part = partFor(key, { type: kind, text: '', state: 'done' });
      part.text += textAt(chunk, '/delta');
      if (providerMetadata) part.providerMetadata = providerMetadata;
      // A later step may use the same id.
      if (phase === 'end') byKey.delete(key);
    } else if (kind === 'tool') {
      const named: JsonObject = chunk.dynamic
        ? { type: 'dynamic-tool', toolName: toolName ?? '' }
        : { type: `tool-${toolName}` };
      if (toolName && byKey.get(`tool ${toolCallId}`)?.state) byKey.delete(`tool ${toolCallId}`);
      const part = partFor(`tool ${toolCallId}`, { ...named, toolCallId });
      for (const field of ['input', 'output', 'errorText', 'providerExecuted'])
        if (chunk[field] !== undefined) part[field] = chunk[field];
      if (providerMetadata)
        part[phase === 'input' ? 'callProviderMetadata' : 'resultProviderMetadata'] = providerMetadata;
      if (toolEndings[type]) part.state = toolEndings[type];
    } else if (kind === 'data' && !chunk.transient)
      Object.assign(partFor(`${type} ${chunk.id ?? parts.length}`, {}), chunk);
    else if (kind === 'source' || kind === 'file') parts.push(chunk);
  }
  return parts.filter((part) => !('toolCallId' in part) || part.state);
}
