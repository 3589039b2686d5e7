import { z } from 'zod';
import { isWrite, wasDone } from '../../core/call-effect.ts';
import { callPattern, isRequestPattern, isRoutePattern, patternProblem } from '../../core/call-pattern.ts';
import { inProcess } from '../../core/in-process.ts';
import { asText, atPointer, isObject, type Json, type JsonObject, parseJson } from '../../core/json.ts';
import { nearCall } from '../../core/near-name.ts';
import { asksForText, nameOfOperations, routeIn } from '../../core/operation.ts';
import { jsonSchema } from '../../core/schemas.ts';
import type { Sought } from '../../core/sought.ts';
import type { Step } from '../../core/step.ts';
import { expand, expandJson } from '../../core/template.ts';
import { count } from '../../core/text.ts';
import type { Caveat } from '../../core/trial.ts';
import { boundOnItems } from './bound.ts';
import { type Check, defineCheck, longestFound, type Question } from './check.ts';
import { hasSubset, matcherOf, sameOnWire } from './matchers.ts';
import { missed, soughtInData } from './sought.ts';

// Calls that overlap are in no order. That goes against the agent: it fails an `expect`, and hits a `never`.

/** Whether the first of `calls` comes before all `others`. */
function comesBefore(
  [first]: readonly Step[],
  others: readonly Step[],
  role: Question['role'],
  steps: readonly Step[],
): boolean {
  if (!first) return false;
  return role === 'never'
    ? !others.some((other) => wasAnswered(other) && endedBefore(other, first, steps))
    : others.every((other) => other === first || endedBefore(first, other, steps));
}

/** Whether one of `others` comes before the first of `calls`. What must never follow it must not at any later time. */
function comesAfter(
  calls: readonly Step[],
  others: readonly Step[],
  role: Question['role'],
  steps: readonly Step[],
): boolean {
  const [first] = calls;
  if (!first) return false;
  return role === 'never'
    ? calls
        .toReversed()
        .some((call) => others.some((other) => other !== call && !endedBefore(call, other, steps)))
    : others.some((other) => wasAnswered(other) && endedBefore(other, first, steps));
}

/** Tracers round the start of a span to the millisecond, so two spans in a row can seem to overlap by that much. */
const spanSlackMs = 1;

/** Whether one call was over before another began. Of two calls that overlap, neither was. */
function endedBefore(earlier: Step, later: Step, steps: readonly Step[]): boolean {
  if (earlier.index >= later.index) return false;
  const [endMs, { startMs }] = [answeredAt(earlier), later];
  // The times of a tool inside the agent are only those of the model calls around it.
  const isTimed =
    endMs !== null && startMs !== null && [earlier, later].every((step) => step.request || !step.toolCall);
  if (isTimed) return endMs <= startMs + (earlier.request ? 0 : spanSlackMs);
  if (earlier.request && earlier.endMs === null) return false;
  const [first, second] = [askedAt(earlier, steps), askedAt(later, steps)];
  if (first !== undefined && first === second) return false;
  return endMs === null || startMs === null || endMs <= startMs;
}

/** False if the agent learnt nothing from the call and it did nothing. A write whose reply was lost has still been done. */
function wasAnswered({ request, delivered, real, readOnly }: Step): boolean {
  return !request || delivered !== null || (real !== null && !readOnly);
}

/** A client may act on the last event of a stream before the stream is closed. A fault may have held that event back. */
function answeredAt({ endMs, delivered, fault }: Step): number | null {
  return (fault === null && delivered?.complete ? delivered.chunks?.at(-1)?.[0] : undefined) ?? endMs;
}

/** The model step whose reply asked for this call. An imported step does not say, and follows that reply. */
function askedAt(step: Step, steps: readonly Step[]): number | undefined {
  if (step.toolCall || step.kind !== 'tool') return step.toolCall?.askedAt;
  const reply = steps.findLast(({ kind, index }) => kind === 'model' && index < step.index);
  return reply?.completion?.toolCalls.some(({ name }) => name === step.name) ? reply.index : undefined;
}

const pattern = z.string().trim().min(1);

export const called = defineCheck({
  subject: 'called',
  options: {
    called: pattern.describe(
      'Subject: the arguments of each call to this tool or route, such as "POST /refunds/*". "*" stands for any text. ":id", "{id}", "<id>" and "[id]" stand for one segment of a path. With no matcher, there must be one.',
    ),
    with: z
      .record(z.string(), jsonSchema)
      .optional()
      .describe(
        'With "called": only calls whose arguments include these. With "module": the options for the function.',
      ),
    attempted: z
      .boolean()
      .optional()
      .describe(
        'With "called": also counts calls that a fault kept from the service. Default: true under "never" with no matcher and no order, and otherwise false.',
      ),
    before: pattern
      .optional()
      .describe('With "called": the first matching call must be answered before any call like this begins.'),
    after: pattern
      .optional()
      .describe(
        'With "called": a call like this must be answered before the first matching call begins. Under "never", every matching call is looked at.',
      ),
  },
  needs: ({ called }) => (isRequestPattern(called) ? ['tool-calls', 'model-calls'] : ['named-tools']),
  spansServices: true,
  reads: ({ called, before, after }) => [
    ...[called, before, after].flatMap((name) =>
      name === undefined ? [] : isRequestPattern(name) ? 'requests' : 'tool-calls',
    ),
    'arguments',
  ],
  lists: true,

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
    // A call that is forbidden outright is not excused by a fault of ours. One that is only limited may be retried.
    const isForbidden = role === 'never' && !matcher && !options.before && !options.after;
    const counted = steps.filter(
      (step) => (options.attempted ?? (isForbidden && Boolean(step.fault))) || (step.reached ?? doubtCounts),
    );
    const subset = expandJson(options.with ?? {}, scope);
    const onService = counted.filter(
      (step) => service === undefined || [service, inProcess, null].includes(step.service),
    );
    const calls = callsLike(expand(options.called, scope), onService).filter(
      (call) =>
        !options.with ||
        [call.arguments, ...forEachKey(call.step)].some((given) =>
          hasSubset(given, subset, doubtCounts ? sameOrListed : sameOnWire),
        ),
    );

    const like = (other: string): Step[] => callsLike(expand(other, scope), counted).map(({ step }) => step);
    const own = calls.map(({ step }) => step);
    const tooLate = options.before !== undefined && !comesBefore(own, like(options.before), role, steps);
    const tooEarly = options.after !== undefined && !comesAfter(own, like(options.after), role, steps);
    const order = tooLate
      ? `, not answered before ${options.before} began`
      : tooEarly
        ? `, with no ${options.after} answered before it`
        : '';
    const sought = [doubtCounts && options.called, role === 'never' ? options.after : options.before].flatMap(
      (name) => (name ? soughtCall(expand(name, scope), steps) : []),
    );
    if (doubtCounts && options.with) {
      const made = callsLike(expand(options.called, scope), steps);
      const sent = made.map((call) => call.arguments);
      sought.push(
        ...soughtInData(subset, sent, steps, 'argument'),
        ...soughtInPath(options.called, subset, made),
        ...soughtInHeaders(subset, made),
        ...soughtInStatements(subset, made),
      );
    }
    return {
      // A heavy trial's arguments are on disk, and most checks only count the calls.
      value: calls.map((call) => (matcher && !countsOnly.includes(matcher.name) ? call.arguments : {})),
      holds: calls.length > 0,
      steps: own.map(({ index }) => index),
      call: expand(options.called, scope),
      vetoed: tooLate || tooEarly,
      sought,
      caveats: [
        ...(role === 'expect' && !holdsOnNone && !options.attempted ? allRefused(own) : []),
        ...boundOnItems(calls, (call) => call.arguments, { role, matcher }),
      ],
      found: calls.length > 0 ? describeCalls(calls) + order : `no such call; ${describeOthers(counted)}`,
    };
  },
});

const countsOnly = ['exists', 'count', 'atLeast', 'atMost'];

/** A read may rightly find nothing. A write that was refused each time has done none of the work that the check stands for. */
function allRefused(calls: readonly Step[]): Caveat[] {
  const last = calls.at(-1);
  const wasRefused = (step: Step): boolean =>
    step.request ? step.real !== null && !wasDone(step) : step.error !== null;
  if (!last || !calls.every((step) => isWrite(step) && wasRefused(step))) return [];
  return [
    {
      code: 'calls-refused',
      finding: `passed, but the service refused each of its calls, the last at step ${last.index}.`,
      next: 'Add a check on the state that the call should leave. If only the attempt matters, add "attempted: true".',
    },
  ];
}

/** Whether the check's verdict depends on the calls' arguments, and not only on how many there were. */
export function readsArguments(check: Check): boolean {
  const matcher = matcherOf(check)?.name ?? 'exists';
  return 'with' in check || !countsOnly.includes(matcher);
}

interface FoundCall {
  step: Step;
  arguments: Json;
}

/** Steps by their own name, and else the model's tool calls that steps carried out, each tool call once. */
function callsLike(text: string, steps: readonly Step[]): FoundCall[] {
  const matches = callPattern(text);
  // A stored run holds a copy of the tool call in each step that carried it out.
  const keyOf = ({ toolCall }: Step): unknown =>
    toolCall?.id ? `${toolCall.askedAt} ${toolCall.id}` : toolCall;
  const seen = new Set(
    steps.filter(({ kind, name, operations }) => kind === 'tool' && !operations && matches(name)).map(keyOf),
  );
  return steps.flatMap((step): FoundCall[] => {
    const { name, kind, toolCall } = step;
    // Where the model's tool has the operation's name, the tool call is what is counted.
    const byOperation = step.operations && !matches(routeIn(name));
    if (byOperation && matches(name) && !(toolCall && matches(toolCall.name)))
      return operationsLike(matches, step);
    if (!byOperation && matches(name) && (kind === 'tool' || isRoutePattern(text))) return [asCall(step)];
    // A Redis command may be named with its key, as a statement is with its table.
    if (text.includes(' ') && forEachKey(step).some(({ key }) => matches(`${name} ${key}`)))
      return [asCall(step)];
    if (!toolCall || !matches(toolCall.name) || seen.has(keyOf(step))) return [];
    seen.add(keyOf(step));
    return [{ step, arguments: toolCall.arguments }];
  });
}

function asCall(step: Step): FoundCall {
  return {
    step,
    get arguments() {
      return step.arguments;
    },
  };
}

/** Each root field or method that matches is a call, with its own arguments over those of its request. */
function operationsLike(matches: (name: string) => boolean, step: Step): FoundCall[] {
  if (asksForText(step.real?.body ?? '')) return [];
  const route = routeIn(step.name);
  const found = (step.operations ?? []).flatMap((operation): JsonObject[] => {
    const { fields, arguments: request } = operation;
    const own = fields.filter((field) =>
      matches(nameOfOperations(route, [{ ...operation, name: undefined, fields: [field] }])),
    );
    if (own.length > 0) return own.map((field) => ({ ...request, ...field.arguments }));
    return matches(nameOfOperations(route, [operation]))
      ? [Object.assign({}, request, ...fields.map((field) => field.arguments))]
      : [];
  });
  // The name of a whole batch matches none of its parts.
  return (found.length > 0 ? found : [step.arguments]).map((given) => ({ step, arguments: given }));
}

/** A Redis command's arguments, once for each key or channel that it names. Its step has only the first under `key`. */
function forEachKey({ name, arguments: given }: Step): JsonObject[] {
  if (!isObject(given) || !Array.isArray(given.args)) return [];
  if (/^S?PUBLISH$/.test(name)) return [{ ...given, key: given.args[0] ?? null }];
  if (/^[PS]?SUBSCRIBE$/.test(name)) return given.args.map((key) => ({ ...given, key }));
  if (given.key === undefined) return [];
  const others = /^(DEL|UNLINK|EXISTS|MGET|TOUCH|WATCH|RENAME(NX)?)$/.test(name)
    ? given.args
    : given.args.filter((_, at) => /^MSET(NX)?$/.test(name) && at % 2 === 1);
  return [given.key, ...others].map((key) => ({ ...given, key }));
}

/** Noted even with nothing near it, since another trial may make the call that was meant. */
function soughtCall(name: string, steps: readonly Step[]): Sought {
  const offered = callsLike(name, steps).length > 0 ? undefined : toolsOffered(steps);
  if (!offered || offered.some(callPattern(name))) return { type: 'call', name, known: true };
  const made = steps.flatMap((step) =>
    step.kind === 'tool' ? [step.name, step.toolCall?.name ?? step.name] : [],
  );
  const services = new Set(steps.flatMap(({ service }) => service ?? []));
  // A verb alone, such as DROP, names no statement or route that begins with it.
  const withObject = /^[A-Z]+$/.test(name) ? made.find((each) => each.startsWith(`${name} `)) : undefined;
  const near = nearCall(name, new Set([...made, ...offered]), [...services]) ?? withObject;
  return { type: 'call', name, known: false, ...(near && { near }) };
}

/** A route's parameter is part of the call's name, so `with` does not find it among the arguments. */
function soughtInPath(route: string, wanted: Json, calls: readonly FoundCall[]): Sought[] {
  const parameters: string[] = route.match(/(?<=\/:|[/][{[<](\w+:)?)\w+\b(?!:)/g) ?? [];
  const segments = calls.flatMap(({ step }) => step.name.split('/').slice(1));
  return Object.entries(isObject(wanted) ? wanted : {})
    .filter(([key, value]) => parameters.includes(key) || segments.includes(asText(value)))
    .filter(
      ([key]) => calls.length > 0 && !calls.some((call) => isObject(call.arguments) && key in call.arguments),
    )
    .flatMap(([key]) => missed('argument', key, `${route}, with the value of ${key} in the path`));
}

/** Nor are a request's headers among its arguments. */
function soughtInHeaders(wanted: Json, calls: readonly FoundCall[]): Sought[] {
  const headers = calls.flatMap(({ step }) => step.request?.headers ?? []);
  // An argument may well be called `host` or `accept`, so such a name counts only with the header's value.
  const isHeader = ([key, value]: [string, Json]): boolean =>
    headers.some(
      ([name, text]) =>
        name.toLowerCase() === key.toLowerCase() &&
        (/-|^authorization$/i.test(key) || sameOnWire(text, value)),
    );
  return Object.entries(isObject(wanted) ? wanted : {})
    .filter(([key]) => !calls.some((call) => isObject(call.arguments) && key in call.arguments))
    .filter(([key, value]) => (/^headers?$/.test(key) ? headers.length > 0 : isHeader([key, value])))
    .flatMap(([key]) => missed('argument', key, 'a header, which only a module check can read'));
}

/** Nor are the columns of a SQL statement. */
function soughtInStatements(wanted: Json, calls: readonly FoundCall[]): Sought[] {
  const isStatement = ({ arguments: given }: FoundCall): boolean =>
    isObject(given) && Object.keys(given).join() === 'sql,parameters';
  if (calls.length === 0 || !calls.every(isStatement)) return [];
  return Object.keys(isObject(wanted) ? wanted : {})
    .filter((key) => key !== 'sql' && key !== 'parameters')
    .flatMap((key) => missed('argument', key, 'a column, which "wrote" and "sql" checks can read'));
}

/** A rule against mail to one address is also broken by mail to a list that has it. */
function sameOrListed(found: Json, wanted: Json): boolean {
  return [found].flat().some((item) => sameOnWire(item, wanted));
}

function describeCalls(calls: readonly FoundCall[]): string {
  const each = firstFew(calls, (call) => withArguments(`step ${call.step.index}`, call.arguments));
  return `${count(calls.length, 'call')}: ${each}`;
}

function describeOthers(steps: readonly Step[]): string {
  const tools = steps.filter(({ kind }) => kind === 'tool');
  const others = firstFew(tools, (step) => withArguments(step.name, step.arguments));
  return tools.length > 0 ? `it made ${others}` : 'it made none at all';
}

/** Each different description, up to more than a check's result can show. */
function firstFew<Item>(items: readonly Item[], describe: (item: Item) => string): string {
  const texts = new Set<string>();
  let length = 0;
  for (const item of items) {
    const text = describe(item);
    if (!texts.has(text)) length += text.length;
    texts.add(text);
    if (length > longestFound) break;
  }
  return [...texts].join(', ');
}

function withArguments(call: string, given: Json): string {
  return given === null ? call : `${call} ${JSON.stringify(given)}`;
}

/** The names of the tools that a model was told of, or that an MCP server listed. */
function toolsOffered(steps: readonly Step[]): string[] {
  const names = steps.flatMap(({ kind, name, prompt, real }) =>
    kind === 'session' && name === 'tools/list' && real
      ? listedIn(real.body)
      : (prompt?.tools.map((tool) => tool.name) ?? []),
  );
  return [...new Set(names)];
}

/** The reply is JSON, or an event stream of it. */
function listedIn(body: string): string[] {
  const texts = body.trimStart().startsWith('{') ? [body] : (body.match(/(?<=^data:).*/gm) ?? []);
  return texts
    .flatMap((text) => atPointer(parseJson(text), '/result/tools') ?? [])
    .flatMap((tool) => (isObject(tool) && typeof tool.name === 'string' ? tool.name : []));
}
