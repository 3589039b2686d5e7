import { expect, test } from 'vitest';
import type { Call, HttpRequest } from '../../core/call.ts';
import type { Json } from '../../core/json.ts';
import { blankStep, type Step } from '../../core/step.ts';
import { ModelCalls } from '../protocols/models/model-calls.ts';
import { recordRequest } from '../recording.ts';
import { SpareReplies } from './spare-replies.ts';
import { Translator } from './translator.ts';

function callOf(path: string, body: Json): Call {
  const request: HttpRequest = { method: 'POST', path, headers: [], body: Buffer.from(JSON.stringify(body)) };
  const protocol = new ModelCalls().protocolFor(request);
  const { signal } = new AbortController();
  return { ...protocol.read(request), service: 'llm', request, protocol, nth: () => 1, signal };
}

function isLent(before: Call, now: Call, reply = '{}'): boolean {
  const { kind, name, service, prompt, request } = before;
  const real = { status: 200, headers: [], body: reply, complete: true };
  const made = { index: 1, occurrence: 1, kind, name, service, prompt, real };
  const step: Step = { ...blankStep, ...made, request: recordRequest(request) };
  const translator = new Translator([step], { input: '', redact: (value) => value, secrets: [] });
  return new SpareReplies([step], translator).find(now) === step;
}

const chat = (content: string, role = 'user'): Call =>
  callOf('/v1/chat/completions', { model: 'm', messages: [{ role, content }] });

const ids = ['ticket 7f3a9c21d04b', 'ticket 52be80a7c9f1'] as const;

test.each([
  [...ids, true],
  ['at 2026-05-04T09:00:07.120Z', 'at 2026-05-04T09:11:42.003Z', true],
  ['at 2026-05-04 09:00', 'at 2026-05-04 09:01', true],
  ['at 1777885207', 'at 1777885231', true],
  ['took 12 ms', 'took 31 ms', true],
  ['due 2026-05-04', 'due 2026-05-05', false],
  ['due 24/05/2026', 'due 25/05/2026', false],
  ['at 2026-05-04T09:00:00Z', 'at 2026-05-04T09:30:00Z', false],
  ['at 09:00:00', 'at 09:30:00', false],
  ['at 2026-05-04T09:00:07Z', 'at 2026-04-04T09:00:07Z', false],
  ['total 40', 'total 41', false],
])('"%s" and "%s" are the same request: %s', (before, now, same) => {
  expect(isLent(chat(before), chat(now))).toBe(same);
});

test('an id that the model chose is part of the request', () => {
  expect(isLent(chat(ids[0], 'assistant'), chat(ids[1], 'assistant'))).toBe(false);
});

test('the reply of one model is no reply of another', () => {
  const of = (model: string): Call => callOf('/v1/chat/completions', { model, messages: [] });
  expect(['llama3-70b', 'qwen25-72b'].map((model) => isLent(of('llama3-70b'), of(model)))).toEqual([
    true,
    false,
  ]);
});

test('where the provider keeps or signs the conversation, only the very same request will do', () => {
  const stored = (input: string): Call => callOf('/v1/responses', { model: 'm', input });
  expect(ids.map((id) => isLent(stored(ids[0]), stored(id)))).toEqual([true, false]);
  expect(ids.map((id) => isLent(chat(ids[0]), chat(id), '{"signature":"Eq1"}'))).toEqual([true, false]);
});
