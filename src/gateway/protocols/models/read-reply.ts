import { createParser } from 'eventsource-parser';
import { isEventStream } from '../../../core/headers.ts';
import { asText, atPointer, type Json, parseJson } from '../../../core/json.ts';
import type { Completion, HostedCall } from '../../../core/model.ts';
import type { HeaderList } from '../../../core/step.ts';
import { unknownUsage } from '../../../core/usage.ts';
import { withBilling } from './billing.ts';
import { textAt } from './fields.ts';
import type { ModelApi } from './model-api.ts';

/** What a reply with a good status holds, streamed or not. */
export interface ParsedReply {
  /** A stream's events are joined into one body. */
  body: Json;
  completion: Completion | undefined;
  /** An error that the reply reports in spite of its status. */
  error: string | undefined;
  /** False for a stream that stops before the model has finished, and for a reply that is pending. */
  finished: boolean;
  /** True if it says that the model is still at work, and can be polled. */
  pending: boolean;
  hostedCalls: HostedCall[];
  /** A part that is not read and may be a tool call. */
  unread: string | undefined;
}

export function readReply(api: ModelApi, text: string, headers: HeaderList): ParsedReply {
  // Some servers stream under another content type, and SDKs do not mind.
  const data =
    isEventStream(headers) || /^(data|event):/.test(text) ? eventsIn(text) : (parseJson(text) ?? null);
  const streamed = Array.isArray(data);
  const body = streamed ? api.join(data) : data;
  const pending =
    api.unfinished !== undefined && /^(queued|in_progress)$/.test(textAt(body, '/status') ?? '');
  const finished = streamed ? data.some(api.ends) : !pending;
  const said = api.readReply(body);
  const completion = said && withBilling(said, body, headers);
  const events = streamed ? data : [];
  const error = (streamed ? data : [data]).map(errorIn).find(Boolean);
  return {
    body,
    // The counts in an unfinished stream are only those so far.
    completion: completion && !finished ? { ...completion, usage: unknownUsage } : completion,
    error,
    finished,
    pending: pending && !finished && !error,
    hostedCalls: api.hostedCalls?.(body) ?? [],
    unread: completion
      ? (api.unread(body, events) ?? unparsedIn(events))
      : error || isBlank(text)
        ? undefined
        : 'a reply of an unknown form',
  };
}

/** A stream may hold nothing but comments, which keep it open. */
function isBlank(text: string): boolean {
  return !/^[^:\s]|^[ \t]+\S/m.test(text);
}

function unparsedIn(events: readonly Json[]): string | undefined {
  const isUnparsed = (event: Json): boolean => typeof event === 'string' && event.includes('{');
  return events.some(isUnparsed) ? 'an event that is not JSON' : undefined;
}

function eventsIn(text: string): Json[] {
  const events: Json[] = [];
  createParser({ onEvent: ({ data }) => events.push(parseJson(data) ?? data) }).feed(text);
  // The last event may lack its blank line, and Gemini ends a failed stream with bare JSON.
  const rest =
    text
      .trimEnd()
      .split(/\r?\n\r?\n/)
      .at(-1) ?? '';
  const last =
    /\n\r?\n$/.test(text) && /^data:/m.test(rest) ? undefined : parseJson(rest.replace(/^(.*\n)?data:/, ''));
  return last === undefined ? events : [...events, last];
}

function errorIn(data: Json): string | undefined {
  const failed = ['/type', '/object', '/choices/0/finish_reason'].some((at) => textAt(data, at) === 'error');
  const error =
    atPointer(data, '/error') ||
    atPointer(data, '/response/error') ||
    atPointer(data, '/errors/0') ||
    (failed && data);
  return error ? asText(error) : undefined;
}
