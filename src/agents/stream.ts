import { isDeepStrictEqual } from 'node:util';
import { asText, atPointer, isObject, type Json } from '../core/json.ts';
import { clipped } from '../core/text.ts';
import {
  beginsMessage,
  contentOf,
  type EventText,
  formOf,
  isAside,
  type Stream,
  type StreamEvent,
  streamIn,
  textOf,
} from './stream-events.ts';

export interface StreamedAnswer {
  answer: Json;
  /** An error that the stream reports after the last of its text. */
  error?: string | undefined;
  /** The JSON Pointer of a field that may be part of the answer, where that cannot be told. */
  unclear?: string | undefined;
}

const closing = /\b(stop|end|done|finish(ed)?|completed?)\b/;

/** All that a stream says to the user. Undefined for output that only looks like a stream. */
export function answerIn({ events, declared, otherLines }: Stream): StreamedAnswer | undefined {
  const texts = events.map(textOf);
  const hasPieces = texts.some((text) => text?.form === 'piece');
  const spoken = events.filter((_, at) => texts[at]);
  const isOnlyText = spoken.length > 1 && otherLines.length === 0 && spoken.every(holdsOnlyText);
  if (!declared && !isOnlyText && !spoken.some(isDelta)) return undefined;
  const error = errorAfter(events, texts.findLastIndex(Boolean));
  const unread = events.filter((event, at) => !texts[at] && !isAside(event) && contentOf(event.data)[0]);
  if (!texts.some(Boolean)) {
    // Progress in figures may come before a result that is data.
    const [field] = unread.slice(0, -1).flatMap(textFieldsOf);
    const last = events.findLast((event) => !isEcho(event));
    const isResult = last && !closing.test(last.kind) && !isDelta(last) && !atPointer(last.data, '/choices');
    return {
      answer: (unread.at(-1) ?? (isResult ? last : undefined))?.data ?? '',
      error,
      unclear: field?.[0],
    };
  }
  // A single event of text may be a result in JSON, whose other fields belong to the answer too.
  const [only] = spoken.length === 1 && !hasPieces ? spoken : [];
  const isResult = only && (textFieldsOf(only).length > 1 || (events.length === 1 && !only.kind));
  const answer = isResult ? only.data : [...otherLines, joined(events, texts)].join('\n');
  return { answer, error, unclear: declared ? unclearIn(unread, asText(answer)) : undefined };
}

/** What an agent had said by the time that it failed. */
export function saidSoFar(output: string, contentType?: string): string {
  const stream = streamIn(output, contentType);
  return asText((stream && answerIn(stream)?.answer) ?? output);
}

/** All that a stream's events hold at a JSON Pointer. Undefined if none holds anything there. */
export function answerAt({ events }: Stream, pointer: string): StreamedAnswer | undefined {
  const holders = events.filter((event) => atPointer(event.data, pointer) !== undefined && !isEcho(event));
  const spoken = holders.filter((event) => !isAside(event));
  const chosen = new Set(spoken.length > 0 ? spoken : holders.slice(-1));
  const values = events.map((event) => (chosen.has(event) ? atPointer(event.data, pointer) : undefined));
  const at = values.findLastIndex((value) => value !== undefined && value !== null);
  if (chosen.size === 0) return undefined;
  const last = values[at] ?? null;
  const error = errorAfter(events, at);
  // Data that is streamed is sent whole each time.
  if (typeof last !== 'string') return { answer: last, error };
  const texts = events.map((event, index): EventText | undefined => {
    const text = isResent(event, events[index - 1]) ? undefined : values[index];
    return text && typeof text === 'string' ? { text, form: formOf(event, pointer.split('/')) } : undefined;
  });
  return { answer: joined(events, texts), error };
}

/** An app may send the user's own message back, which is never its answer. */
function isEcho({ kind }: StreamEvent): boolean {
  return /\b(user|human)\b/.test(kind);
}

/** A message with a role and a time is sent whole, so one that is the same as the last adds nothing. */
function isResent({ data }: StreamEvent, previous: StreamEvent | undefined): boolean {
  return isObject(data) && 'role' in data && 'timestamp' in data && isDeepStrictEqual(data, previous?.data);
}

/** Lines of JSON may also be records, which are an answer as they stand. Those have more fields, and no such names. */
function holdsOnlyText({ data }: StreamEvent): boolean {
  const framing = /^(type|event|kind|role|model|created_at|done|index|seq)$/;
  return isObject(data) && Object.keys(data).filter((key) => !framing.test(key)).length === 1;
}

function isDelta({ kind, data }: StreamEvent): boolean {
  const places = ['/choices/0/delta', '/candidates/0'];
  return /\b(delta|token|chunk|stream)\b/.test(kind) || places.some((place) => atPointer(data, place));
}

/** An event that is not understood is ignored, unless it has a sentence or is one of a series. */
function unclearIn(unread: readonly StreamEvent[], answer: string): string | undefined {
  const seen = new Map<string, Json>();
  // These may echo the request.
  const isOpening = /\b(response|start(ed)?|init)\b/;
  for (const event of unread.filter(({ kind }) => !isOpening.test(kind))) {
    for (const [pointer, value] of textFieldsOf(event)) {
      if (closing.test(event.kind) && answer.includes(asText(value))) continue;
      if (/\S\s+\S/.test(asText(value)) || (seen.get(pointer) ?? value) !== value) return pointer;
      seen.set(pointer, value);
    }
  }
  return undefined;
}

function textFieldsOf({ data }: StreamEvent): [pointer: string, value: Json][] {
  return contentOf(data).filter(([, value]) => typeof value === 'string');
}

function errorAfter(events: readonly StreamEvent[], at: number): string | undefined {
  for (const { kind, data } of events.slice(at + 1)) {
    const isError = /^(run )?error\b|^response failed/.test(kind);
    const error = (!kind && atPointer(data, '/error')) || (isError && data);
    if (!error || /\blog\b/.test(kind)) continue;
    const places = ['/error/message', '/response/error/message', '/message', '/errorText', '/error'];
    const said = isObject(error) && places.map((place) => atPointer(error, place)).find(Boolean);
    return clipped(asText(said || error), 200);
  }
  return undefined;
}

/** `texts` has an entry for each event. A blank line parts messages, and nothing parts the pieces of one. */
function joined(events: readonly StreamEvent[], texts: readonly (EventText | undefined)[]): string {
  const messages: string[] = [];
  let pieces: EventText[] = [];
  function endMessage(): void {
    const text = joinedPieces(pieces);
    if (text) messages.push(text);
    pieces = [];
  }
  for (const [at, event] of events.entries()) {
    if (beginsMessage(event)) endMessage();
    const part = texts[at];
    if (!part) continue;
    if (part.form !== 'whole') {
      pieces.push(part);
      continue;
    }
    const goesOn = pieces.length > 0;
    endMessage();
    const [whole, said] = [squashed(part.text), squashed(messages.join(''))];
    const latest = messages.at(-1) ?? '';
    if (said.endsWith(whole)) continue;
    if (whole.startsWith(said)) messages.splice(0, messages.length, part.text);
    else if (whole.startsWith(squashed(latest))) messages.splice(-1, 1, part.text);
    // Some servers send the last piece in their closing event.
    else if (goesOn) messages.splice(-1, 1, latest + part.text);
    else messages.push(part.text);
  }
  endMessage();
  return messages.join('\n\n');
}

/** Pieces that do not say what they are may be snapshots, each the text so far, or end with all of it again. */
function joinedPieces(pieces: readonly EventText[]): string {
  const texts = pieces.map(({ text }) => text);
  const last = texts.at(-1) ?? '';
  const before = texts.slice(0, -1).join('');
  if (pieces.at(-1)?.form === 'piece') return before + last;
  const grows = last !== texts[0] && texts.every((text, at) => text.startsWith(texts[at - 1] ?? ''));
  // Two short pieces that are alike, as in "11", are no repeat.
  const repeats = last.length > 3 && squashed(last) === squashed(before);
  return grows || repeats ? last : before + last;
}

function squashed(text: string): string {
  return text.replace(/\s/g, '');
}
