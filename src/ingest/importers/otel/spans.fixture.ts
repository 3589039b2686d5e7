import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { readResults } from '../index.ts';

export const traceId = (n) => n.toString(16).padStart(8, '0').padStart(32, 'a');
const spanId = (n) => n.toString(16).padStart(8, '0').padStart(16, 'b');
const START_MS = Date.parse('2026-05-04T09:00:00Z');

function anyValue(value) {
  if (typeof value === 'number')
    return Number.isInteger(value) ? { intValue: `${value}` } : { doubleValue: value };
  return { stringValue: typeof value === 'string' ? value : JSON.stringify(value) };
}

export const pairs = (attributes) =>
  Object.entries(attributes).map(([key, value]) => ({ key, value: anyValue(value) }));

/** A span in OTLP's JSON. Span 1 is the root, and the others follow one another below it. */
export function span(id, attributes, { trace = 1, parent = id === 1 ? 0 : 1, events = [], ...rest } = {}) {
  const at = (ms) => `${START_MS + trace * 60_000 + ms}000000`;
  return {
    traceId: traceId(trace),
    spanId: spanId(id),
    parentSpanId: parent ? spanId(parent) : '',
    name: `span ${id}`,
    startTimeUnixNano: at(id * 100),
    endTimeUnixNano: at(id === 1 ? 2100 : id * 100 + 50),
    attributes: pairs(attributes),
    events: events.map(([name, own]) => ({ name, attributes: pairs(own) })),
    ...rest,
  };
}

export const request = (spans) => ({ resourceSpans: [{ resource: {}, scopeSpans: [{ spans }] }] });

const said = (role, content) => JSON.stringify([{ role, parts: [{ type: 'text', content }] }]);

export const agent = (input, answer) => ({
  'gen_ai.operation.name': 'invoke_agent',
  ...(input && { 'gen_ai.input.messages': said('user', input) }),
  ...(answer && { 'gen_ai.output.messages': said('assistant', answer) }),
});

export const chat = (input, output) => ({
  'gen_ai.operation.name': 'chat',
  'gen_ai.usage.input_tokens': input,
  'gen_ai.usage.output_tokens': output,
});

export const tool = (name, given) => ({
  'gen_ai.operation.name': 'execute_tool',
  'gen_ai.tool.name': name,
  ...(given && { 'gen_ai.tool.call.arguments': JSON.stringify(given) }),
});

export function scratch() {
  const dir = mkdtempSync(join(tmpdir(), 'traces-'));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

export function saved(content, name = 'traces.json', dir = scratch()) {
  const raw = typeof content === 'string' || content instanceof Uint8Array;
  writeFileSync(join(dir, name), raw ? content : JSON.stringify(content));
  return join(dir, name);
}

/** The run in a file with this content, its first trial, and that one's steps. */
export async function imported(content, options = {}) {
  const run = await readResults([saved(content)], options);
  return { run, trial: run.trials[0], steps: await run.steps(run.trials[0]) };
}
