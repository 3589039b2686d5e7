import { blankStep, type Step } from '../../core/step.ts';
import { unknownUsage } from '../../core/usage.ts';

const reply = (status: number, body: unknown) => ({
  status,
  headers: [],
  body: JSON.stringify(body),
  complete: true,
});

/** A call over HTTP that the service answered. */
export function call(name: string, given = {}, answer = {}, more = {}) {
  const [method, path] = name.split(' ');
  const real = reply(200, answer);
  const request = { method, path, headers: [], body: '' };
  return {
    kind: 'tool',
    service: 'shop',
    name,
    arguments: given,
    reached: true,
    request,
    real,
    delivered: real,
    ...more,
  };
}

export const refused = (fault: string, status: number, followOn = false) => ({
  fault,
  followOn,
  reached: false,
  real: null,
  delivered: reply(status, {}),
});

export const lost = { fault: 'lost-response', delivered: null };

export const inserted = (row) => ({
  changes: [{ service: 'db', target: 'refunds', type: 'row', before: null, after: row }],
});

export function model(text: string, ...calls: [string, object][]) {
  const toolCalls = calls.map(([name, given]) => ({ id: String(Math.random()), name, arguments: given }));
  return {
    kind: 'model',
    service: 'llm',
    name: 'chat',
    completion: { text, toolCalls, usage: unknownUsage },
  };
}

/** Numbers them, a second apart. */
export function stepsOf(...steps): Step[] {
  return steps.map((step, at) => ({
    ...blankStep,
    changes: [],
    index: at + 1,
    occurrence: 1,
    startMs: at * 1000,
    endMs: at * 1000 + 5,
    ...step,
  }));
}
