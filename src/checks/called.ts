import { z } from 'zod';
import { callPattern, isRoutePattern, patternProblem } from '../core/call-pattern.ts';
import { isObject, type Json } from '../core/json.ts';
import { nearName } from '../core/near-name.ts';
import { jsonSchema } from '../core/schemas.ts';
import type { Sought } from '../core/sought.ts';
import type { Step } from '../core/step.ts';
import { expand, expandJson } from '../core/template.ts';
import { count } from '../core/text.ts';
import { defineCheck } from './check-kind.ts';
import { toolsOffered } from './offered.ts';
import { hasSubset } from './subset.ts';

const pattern = z.string().min(1);

export const called = defineCheck({
  subject: 'called',
  options: {
    called: pattern.describe('The arguments of each call with this tool name, or like "POST /refunds/*".'),
    with: z.record(z.string(), jsonSchema).optional().describe('Only calls with these arguments.'),
    attempted: z.boolean().optional().describe('Also count calls that never reached the service.'),
    before: pattern.optional().describe('The first such call comes before any of these.'),
    after: pattern.optional().describe('One of these comes before the first such call.'),
  },
  needs: ({ called }) => (isRoutePattern(called) ? ['tool-calls', 'model-calls'] : ['named-tools']),
  spansServices: true,

  describe: ({ called, with: subset, before, after }) =>
    [
      `called ${called}`,
      subset && `with ${JSON.stringify(subset)}`,
      before && `before ${before}`,
      after && `after ${after}`,
    ]
      .filter(Boolean)
      .join(' '),

  problems: (options) =>
    (['called', 'before', 'after'] as const).flatMap((key) => {
      const problem = patternProblem(options[key] ?? '');
      return problem ? [{ path: [key], message: `cannot match: ${problem}` }] : [];
    }),

  observe(options, { steps, scope }, { role, service, matcher }) {
    // Where it is not known whether a tool ran, the doubt goes against the agent.
    const holdsOnNone = matcher?.name === 'atMost' || !(matcher?.operand ?? true);
    const doubtCounts = (role === 'never') !== holdsOnNone;
    const counted = steps.filter((step) => options.attempted || (step.reached ?? doubtCounts));
    const subset = expandJson(options.with ?? {}, scope);
    const onService = counted.filter(
      (step) => service === undefined || (step.service ?? service) === service,
    );
    const calls = callsLike(expand(options.called, scope), onService).filter(
      (call) => !options.with || hasSubset(call.arguments, subset, sameOnWire),
    );

    const first = calls[0]?.step;
    const firstLike = (other: string): number =>
      callsLike(expand(other, scope), counted)[0]?.step ?? Number.POSITIVE_INFINITY;
    const tooLate =
      options.before !== undefined && !(first !== undefined && first <= firstLike(options.before));
    const tooEarly =
      options.after !== undefined && !(first !== undefined && firstLike(options.after) < first);
    const order = tooLate
      ? `, after ${options.before}`
      : tooEarly
        ? `, with no ${options.after} before it`
        : '';
    const sought = [doubtCounts && options.called, role === 'never' ? options.after : options.before].flatMap(
      (name) => (name ? soughtIn(expand(name, scope), steps) : []),
    );
    if (doubtCounts) sought.push(...argumentsSought(expand(options.called, scope), subset, steps));
    return {
      value: calls.map((call) => call.arguments),
      holds: calls.length > 0,
      steps: calls.map(({ step }) => step),
      call: expand(options.called, scope),
      vetoed: tooLate || tooEarly,
      sought: sought.length > 0 ? sought : undefined,
      found: calls.length > 0 ? describeCalls(calls) + order : `no such call; ${describeOthers(counted)}`,
    };
  },
});

interface FoundCall {
  step: number;
  arguments: Json;
}

/** Steps by their own name, and else the model's tool calls that steps carried out, each tool call once. */
function callsLike(text: string, steps: readonly Step[]): FoundCall[] {
  const matches = callPattern(text);
  const seen = new Set<Step['toolCall']>();
  return steps.flatMap(({ index, name, kind, arguments: given, toolCall }): FoundCall[] => {
    if (matches(name) && (kind === 'tool' || isRoutePattern(text)))
      return [{ step: index, arguments: given }];
    if (!toolCall || !matches(toolCall.name) || seen.has(toolCall)) return [];
    seen.add(toolCall);
    return [{ step: index, arguments: toolCall.arguments }];
  });
}

function soughtIn(name: string, steps: readonly Step[]): Sought {
  if (callsLike(name, steps).length > 0) return { name, known: true };
  const offered = toolsOffered(steps);
  if (offered.some(callPattern(name))) return { name, known: true };
  const near = nearName(name, offered);
  return { name, known: false, ...(near && { near }) };
}

/** An argument that no call had may be a rightly unused option, so only one much like another is doubted. */
function argumentsSought(name: string, subset: Json, steps: readonly Step[]): Sought[] {
  const wanted = isObject(subset) ? Object.keys(subset) : [];
  if (wanted.length === 0) return [];
  const sent = callsLike(name, steps).flatMap((call) =>
    isObject(call.arguments) ? Object.keys(call.arguments) : [],
  );
  const stemOf = (key: string): string => key.toLowerCase().replace(/[_-]|id$/g, '');
  return wanted.flatMap((argument): Sought[] => {
    if (sent.includes(argument)) return [{ name, argument, known: true }];
    const near = sent.find((key) => stemOf(key) === stemOf(argument)) ?? nearName(argument, sent);
    return near ? [{ name, argument, known: false, near }] : [];
  });
}

/** A query or a form has only text, so 40 there is "40". */
function sameOnWire(found: Json, wanted: Json): boolean {
  return found === wanted || (typeof found !== 'object' && String(found) === String(wanted));
}

function describeCalls(calls: readonly FoundCall[]): string {
  const each = calls.map((call) => withArguments(`step ${call.step}`, call.arguments));
  return `${count(calls.length, 'call')}: ${each.join(', ')}`;
}

function describeOthers(steps: readonly Step[]): string {
  const others = steps
    .filter(({ kind }) => kind === 'tool')
    .map((step) => withArguments(step.name, step.arguments));
  return others.length > 0 ? `it made ${[...new Set(others)].join(', ')}` : 'it made none at all';
}

function withArguments(call: string, given: Json): string {
  return given === null ? call : `${call} ${JSON.stringify(given)}`;
}
