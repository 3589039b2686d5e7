import { createParser } from 'eventsource-parser';
import { atPointer, isObject, type Json, parseJson } from '../core/json.ts';

// Agents stream in many formats, which differ in their framing but mostly share their field names.

export interface StreamEvent {
  /** The words in its name, type and role, in lower case, with a space between them. */
  kind: string;
  data: Json;
}

export interface Stream {
  events: StreamEvent[];
  /** False where the output only looks like a stream, as lines of JSON do, and may be an answer as it stands. */
  declared: boolean;
  /** Lines that are no events, such as a program's log. */
  otherLines: string[];
}

/** The events in an agent's output: server-sent events, lines of JSON, or the AI SDK's data stream. */
export function streamIn(output: string, contentType = ''): Stream | undefined {
  if (/^text\/event-stream/i.test(contentType) || looksLikeEvents(output))
    return { events: serverEvents(output), declared: true, otherLines: [] };
  const lines = output.split('\n').filter((line) => line.trim());
  if (lines.some((line) => line.startsWith('0:"')) && lines.every((line) => /^[\da-k]:["[{]/.test(line)))
    return { events: lines.flatMap(dataStreamEvent), declared: true, otherLines: [] };
  const declared = /(nd|stream\+)json|json-?l/i.test(contentType);
  if (!declared && parseJson(output) !== undefined) return undefined;
  const stream: Stream = { events: [], declared, otherLines: [] };
  for (const line of lines) {
    const data = parseJson(line);
    if (data && (declared || typeof data === 'object')) stream.events.push(eventOf(data));
    else stream.otherLines.push(line);
  }
  return stream.events.length > 0 ? stream : undefined;
}

function looksLikeEvents(output: string): boolean {
  const lines = output.split(/\r?\n/);
  const isFramed = lines.every((line) => /^((data|event|id|retry)?:|$)/.test(line));
  return isFramed && /\n\r?\n/.test(output) && lines.some((line) => line.startsWith('data:'));
}

/** Each server-sent event that has data. */
export function sentEvents(body: string): { name: string; text: string }[] {
  const events: { name: string; text: string }[] = [];
  // Some servers leave out the blank line after their last event.
  createParser({ onEvent: ({ event = '', data }) => events.push({ name: event, text: data }) }).feed(
    `${body}\n\n`,
  );
  return events.filter(({ text }) => text);
}

function serverEvents(body: string): StreamEvent[] {
  const sent = sentEvents(body)
    .filter(({ text }) => !/^\[(DONE|END)\]$/.test(text))
    .map((event) => ({ ...event, data: parseJson(event.text) }));
  // Among plain words, a piece such as `50` or `[1]` is text too.
  const isPlain = (name: string): boolean =>
    sent.some((event) => event.name === name && event.data === undefined && event.text.trim());
  const plain = new Set([...new Set(sent.map(({ name }) => name))].filter(isPlain));
  return sent.map(({ name, text, data }) => {
    const isRecord = isObject(data) && Object.keys(data).length > 0;
    const isData = !plain.has(name) && (typeof data === 'string' || Array.isArray(data));
    return eventOf(isRecord || isData ? (data ?? null) : text, name);
  });
}

/** Up to version 4 of Vercel's AI SDK, a line is a code and JSON: 0 is text, 3 an error, and f begins a step. */
function dataStreamEvent(line: string): StreamEvent[] {
  const kind = { 0: 'delta', 3: 'error', f: 'start-step' }[line.charAt(0)];
  return kind ? [eventOf(parseJson(line.slice(2)) ?? null, kind)] : [];
}

export function eventOf(data: Json, name = ''): StreamEvent {
  return { kind: wordsOf(`${name} ${kindOf(data)}`), data };
}

function kindOf(data: Json): string {
  if (!isObject(data)) return '';
  const names = [data.type, data.event, data.kind, data.role].filter((name) => typeof name === 'string');
  return [...names, 'level' in data ? 'log' : ''].join(' ');
}

function wordsOf(name: string): string {
  return (name.replace(/([a-z])([A-Z])/g, '$1 $2').match(/[a-z]+/gi) ?? []).join(' ').toLowerCase();
}

/** What an agent sends beside its answer. The AI SDK's `data-*` parts are for the page, and are no text. */
const aside =
  /\b(reasoning|think(ing)?|thoughts?|tools?|function|call|arguments|input json|status|log|debug|trace|progress|ping|heartbeat|keep ?alive|meta(data)?|usage|sources?|citations?|annotations?|suggestions?|user|human|system|command|audio|image|file|state|chain|prompt|retriever|parser|error)\b|^data \w/;

export function isAside({ kind, data }: StreamEvent): boolean {
  return aside.test(kind) || atPointer(data, '/thought') === true;
}

/** Fields that by their name hold only what is new. */
const pieceFields = ['delta', 'textDelta', 'token', 'chunk', 'candidates', 'contentBlockDelta'];
/** Where text is, or the object that holds it. The first with any text is read. */
const textFields = [
  ...pieceFields,
  ...['choices', 'content_block', 'text', 'content', 'parts', 'answer', 'message', 'response', 'output'],
  ...['result', 'reply', 'completion', 'refusal', 'output_text', 'generated_text', 'final_output'],
  ...['event', 'data', 'payload', 'item', 'part', 'artifact', 'kwargs', 'messages'],
];

export interface EventText {
  text: string;
  /** A `piece` goes on from the text before it, and a `whole` message may repeat that. Undefined if the event does not say. */
  form: 'piece' | 'whole' | undefined;
}

/** The part of the answer that an event holds, wherever the common formats put it. */
export function textOf(event: StreamEvent): EventText | undefined {
  const found = isAside(event) ? undefined : search(event.data);
  if (!found) return undefined;
  const form = formOf(event, found.path);
  // A closing event often has a word of its own for its data.
  const isSignOff = form === 'whole' && /^(done|end|ok|eof|complete|finished)$/i.test(found.text);
  return isSignOff && found.path.length === 0 ? undefined : { text: found.text, form };
}

function search(value: Json | undefined): { text: string; path: string[] } | undefined {
  if (typeof value === 'string') return value ? { text: value, path: [] } : undefined;
  if (Array.isArray(value)) {
    const parts = value.flatMap((part) => search(part) ?? []);
    return parts[0] && { text: parts.map(({ text }) => text).join(''), path: parts[0].path };
  }
  if (!isObject(value) || isAside(eventOf(value))) return undefined;
  for (const field of textFields) {
    const held = value[field];
    if (field === 'event' && typeof held === 'string') continue;
    // A graph's state lists the whole conversation, of which only the last message is new.
    const found = search(field === 'messages' && Array.isArray(held) ? held.at(-1) : held);
    if (found) return { text: found.text, path: [field, ...found.path] };
  }
  return undefined;
}

/** `path` leads to the event's text. */
export function formOf({ kind, data }: StreamEvent, path: readonly string[]): EventText['form'] {
  const isPartial = atPointer(data, '/partial') === true || /\b(delta|token)\b/.test(kind);
  if (isPartial || path.some((field) => pieceFields.includes(field))) return 'piece';
  const isLast = /\b(done|completed?|final|result|end|finish(ed)?)\b/.test(kind);
  const isMessage = kind === 'assistant' && path[0] === 'message';
  const isFlagged = ['/done', '/final', '/turnComplete'].some((flag) => atPointer(data, flag) === true);
  return isLast || isMessage || isFlagged || path.includes('messages') ? 'whole' : undefined;
}

export function beginsMessage({ kind, data }: StreamEvent): boolean {
  const inner = wordsOf(kindOf(atPointer(data, '/event') ?? null));
  return /message start|start step|step start|response created|output item added/.test(`${kind} ${inner}`);
}

/** Fields that describe a stream, and say nothing to the user. */
const bookkeeping =
  /\b(id|uuid|type|event|kind|role|object|model|provider|index|seq|sequence|created|time|timestamp|ts|duration|reason|done|final|version|fingerprint|tier|signature|obfuscation|name|title|url|tokens|cost)\b/;

/** The fields of an event that might be part of an answer, each with its JSON Pointer. */
export function contentOf(value: Json, pointer = ''): [pointer: string, value: Json][] {
  if (value === null || value === '') return [];
  if (typeof value !== 'object') return [[pointer, value]];
  if (isAside(eventOf(value))) return [];
  return Object.entries(value).flatMap(([key, inner]) =>
    [bookkeeping, aside].some((names) => names.test(wordsOf(key)))
      ? []
      : contentOf(inner, `${pointer}/${key}`),
  );
}
