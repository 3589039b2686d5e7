import { asText, isObject, type Json, parseJson } from '../core/json.ts';
import type { Stream } from './stream-events.ts';

/** What a module's function returned, with a stream read to its end, whether it is the value or its `answer`. */
export async function drained(value: unknown, mostBytes: number): Promise<unknown> {
  if (isObject(value) && value.answer !== undefined)
    return { ...value, answer: (await textOf(await value.answer, mostBytes)) ?? (await value.answer) };
  return (await textOf(value, mostBytes)) ?? value;
}

/** Undefined for anything but a stream. Reading stops once there is more than `mostBytes`. */
async function textOf(value: unknown, mostBytes: number): Promise<string | undefined> {
  if (isResponse(value) && !value.ok) throw new Error(`its Response has the status ${value.status}`);
  const source = sourceOf(value);
  if (!source) return undefined;
  // Every trial starts a process, and most agents return no stream.
  const { answerIn } = await import('./stream.ts');
  const { eventOf, streamIn } = await import('./stream-events.ts');
  const decoder = new TextDecoder();
  const chunks: Json[] = [];
  let [size, isBytes] = [0, false];
  for await (const chunk of source) {
    isBytes ||= chunk instanceof Uint8Array;
    const piece = chunk instanceof Uint8Array ? decoder.decode(chunk, { stream: true }) : chunk;
    const written = JSON.stringify(piece) ?? 'null';
    chunks.push(parseJson(written) ?? null);
    size += written.length;
    // Events are many times the size of their text.
    if (size > mostBytes * (typeof piece === 'string' ? 3 : 30)) return chunks.map(asText).join('');
  }
  const body = chunks.every((chunk) => typeof chunk === 'string') ? chunks.join('') : undefined;
  const contentType = isResponse(value) ? (value.headers.get('content-type') ?? '') : '';
  const framed = body === undefined ? undefined : streamIn(body, contentType);
  const pieces: Stream = { events: chunks.map((chunk) => eventOf(chunk)), declared: true, otherLines: [] };
  const said = (framed && answerIn(framed)) ?? (isBytes ? undefined : answerIn(pieces));
  if (said?.error) throw new Error(`its stream reported an error: ${said.error}`);
  if (said?.unclear !== undefined)
    throw new Error(
      `its stream has text at ${said.unclear}, which may or may not be part of the answer. Yield only the answer's text.`,
    );
  return said ? asText(said.answer) : body;
}

function sourceOf(value: unknown): AsyncIterable<unknown> | Iterable<unknown> | undefined {
  if (isResponse(value)) return value.body ?? [];
  if (!isObject(value)) return undefined;
  if (Symbol.asyncIterator in value || (Symbol.iterator in value && 'next' in value))
    return value as unknown as AsyncIterable<unknown>;
  // What the AI SDK's `streamText` returns. Only its full stream reports errors.
  return sourceOf(value.fullStream ?? value.textStream);
}

/** Merely naming `Response` makes Node load its `fetch`, which takes half as long as starting the process. */
function isResponse(value: unknown): value is Response {
  return isObject(value) && 'headers' in value && value instanceof Response;
}
