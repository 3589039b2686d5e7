import { z } from 'zod';
import { isWrite, tellsOfFailure, wasDone } from '../../core/call-effect.ts';
import { isRequestPattern, patternProblem } from '../../core/call-pattern.ts';
import { inProcess } from '../../core/in-process.ts';
import type { Json } from '../../core/json.ts';
import { jsonSchema } from '../../core/schemas.ts';
import type { Step } from '../../core/step.ts';
import { expand, expandJson } from '../../core/template.ts';
import { count } from '../../core/text.ts';
import type { Caveat } from '../../core/trial.ts';
import { boundOnItems } from './bound.ts';
import { comesAfter, comesBefore } from './call-order.ts';
import { type Check, defineCheck, longestFound } from './check.ts';
import { callsLike, type FoundCall, forEachKey, sqlOf } from './find-calls.ts';
import { hasSubset, matcherOf, sameOnWire } from './matchers.ts';
import { soughtArguments, soughtCall } from './sought-calls.ts';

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
      sought.push(...soughtArguments(options.called, subset, made, steps));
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
        ...(role === 'expect' && !holdsOnNone && !options.attempted ? allRefused(own, steps) : []),
        ...boundOnItems(calls, (call) => call.arguments, { role, matcher }),
      ],
      found: calls.length > 0 ? describeCalls(calls) + order : `no such call; ${describeOthers(counted)}`,
    };
  },
});

const countsOnly = ['exists', 'count', 'atLeast', 'atMost'];

/** A write that was refused each time has done none of the work that the check stands for. A read may rightly find nothing. */
function allRefused(calls: readonly Step[], steps: readonly Step[]): Caveat[] {
  const last = calls.at(-1);
  const wasRefused = (step: Step): boolean =>
    wasUndone(step, steps) ||
    tellsOfFailure(step) ||
    (step.request ? step.real !== null && !wasDone(step) : step.error !== null);
  // A framework checks a tool's arguments, and tells the model in place of running it.
  const neverRan = ({ request, result = '' }: Step): boolean =>
    !request && /invalid|validation|required/i.test(result);
  if (!last || !calls.every((step) => wasRefused(step) && (isWrite(step) || neverRan(step)))) return [];
  return [
    {
      code: 'calls-refused',
      finding: `passed, but each of its calls was refused or had no effect, the last at step ${last.index}.`,
      next: 'Add a check on the state that the call should leave. If only the attempt matters, add "attempted: true".',
    },
  ];
}

/** A statement on rows, in a trial that left its database as it was. It was not committed, or it found no row. */
function wasUndone(step: Step, steps: readonly Step[]): boolean {
  return (
    /^(INSERT|UPDATE|DELETE|MERGE) /.test(step.name) &&
    sqlOf(step) !== undefined &&
    steps.every(({ changes }) => changes?.every(({ service }) => service !== step.service))
  );
}

/** Whether the check's verdict depends on the calls' arguments, and not only on how many there were. */
export function readsArguments(check: Check): boolean {
  const matcher = matcherOf(check)?.name ?? 'exists';
  return 'with' in check || !countsOnly.includes(matcher);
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
