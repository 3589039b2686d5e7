import { createParser } from 'eventsource-parser';
import { isEventStream } from '../../core/headers.ts';
import { asText, atPointer, type Json, parseJson } from '../../core/json.ts';
import type { Completion } from '../../core/model.ts';
import type { HeaderList } from '../../core/step.ts';
import { unknownUsage } from '../../core/usage.ts';
import { textAt } from './fields.ts';
import type { ModelApi } from './model-api.ts';

/** What a reply with a good status holds, streamed or not. */
export interface Reading {
  /** A stream's events are joined into one body. */
  body: Json;
  completion: Completion | undefined;
  /** An error that the reply reports in spite of its status. */
  error: string | undefined;
  /** False for a stream that stops before the model has finished. */
  finished: boolean;
}

export function readReply(api: ModelApi, text: string, headers: HeaderList): Reading {
  // Some servers stream under another content type, and SDKs do not mind.
  const data =
    isEventStream(headers) || /^(data|event):/.test(text) ? eventsIn(text) : (parseJson(text) ?? null);
  const streamed = Array.isArray(data);
  const body = streamed ? api.join(data) : data;
  const finished = !streamed || data.some(api.ends);
  const completion = api.readReply(body);
  return {
    body,
    // The counts in an unfinished stream are only those so far.
    completion: completion && !finished ? { ...completion, usage: unknownUsage } : completion,
    error: (streamed ? data : [data]).map(errorIn).find(Boolean),
    finished,
  };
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
  const error = atPointer(data, '/error') || atPointer(data, '/response/error') || (failed && data);
  return error ? asText(error) : undefined;
}
