import { atPointer, isObject, type Json, type JsonObject } from '../../../core/json.ts';
import type { HostedCall } from '../../../core/model.ts';
import { parsedArguments, textIn } from '../conversation.ts';
import { objectsIn, textOf } from '../otel/span.ts';
import { hostedStep, type StepDraft } from '../steps.ts';

// A sample's messages are only what its top agent kept. Its events also have the calls of sub-agents and bridged
// agents, and those that were trimmed from the messages: src/inspect_ai/event/.

/** The steps of the messages, with each tool call that only the events have, after the call that came before it. */
export function withEventCalls(
  steps: readonly StepDraft[],
  events: Json | undefined,
  resolved: (value: Json | undefined) => Json,
): StepDraft[] {
  const keyOf = ({ name, arguments: given }: StepDraft): string => JSON.stringify([name, given]);
  const unmatched = new Map<string, StepDraft[]>();
  for (const step of steps.filter(({ kind }) => kind === 'tool'))
    unmatched.set(keyOf(step), [...(unmatched.get(keyOf(step)) ?? []), step]);
  const after = new Map<StepDraft | undefined, StepDraft[]>();
  let latest = steps.find(({ kind }) => kind === 'user');
  for (const call of callsIn(solversEvents(events), resolved)) {
    const known = unmatched.get(keyOf(call))?.shift();
    if (known) latest = known;
    else after.set(latest, [...(after.get(latest) ?? []), call]);
  }
  return [...(after.get(undefined) ?? []), ...steps.flatMap((step) => [step, ...(after.get(step) ?? [])])];
}

/** Older logs keep a tool's events inside its own, and mark a scorer's by `step` events around them. */
function solversEvents(events: Json | undefined): JsonObject[] {
  const scoring = new Set<Json | undefined>();
  let inScorer = false;
  return objectsIn(events).flatMap((event) => {
    const isScorer = event.type === 'scorer' || event.type === 'scorers';
    if (event.event === 'span_begin' && (isScorer || scoring.has(event.parent_id))) scoring.add(event.id);
    if (event.event === 'step' && isScorer) inScorer = event.action === 'begin';
    const isGraders = inScorer || scoring.has(event.span_id) || event.role === 'grader';
    return isGraders ? [] : [event, ...solversEvents(event.events)];
  });
}

/** A model's event has the calls that it asked for, and a tool's event shows that one of them ran. */
function callsIn(events: readonly JsonObject[], resolved: (value: Json | undefined) => Json): StepDraft[] {
  const calls: StepDraft[] = [];
  const open = new Map<string, StepDraft[]>();
  const keyOf = (call: JsonObject): string => JSON.stringify([call.id, call.function]);
  const stepOf = (call: JsonObject): StepDraft => ({
    kind: 'tool',
    name: textOf(call, 'function') ?? 'unknown',
    arguments: resolved(call.arguments),
    reached: null,
  });
  for (const event of events) {
    if (event.event === 'model') {
      const message = atPointer(event, '/output/choices/0/message');
      calls.push(...hostedCallsIn(resolved(atPointer(message, '/content'))).map(hostedStep));
      for (const call of objectsIn(atPointer(message, '/tool_calls'))) {
        const step = stepOf(call);
        calls.push(step);
        open.set(keyOf(call), [...(open.get(keyOf(call)) ?? []), step]);
      }
    } else if (event.event === 'tool') {
      const asked = open.get(keyOf(event))?.shift();
      const step = asked ?? stepOf(event);
      if (!asked) calls.push(step);
      step.reached = true;
      if (isObject(event.error)) step.error = textIn(resolved(event.error.message));
      else step.result = textIn(resolved(event.result));
    }
  }
  return calls;
}

/** `ContentToolUse`. For OpenAI's web search, its name is only the action. */
export function hostedCallsIn(content: Json | undefined): HostedCall[] {
  return objectsIn(Array.isArray(content) ? content : [])
    .filter(({ type }) => type === 'tool_use')
    .map((part) => {
      const name = textOf(part, 'name', 'tool_type') ?? 'unknown';
      return {
        id: textOf(part, 'id') ?? '',
        name: part.tool_type === 'web_search' && !name.startsWith('web_') ? 'web_search' : name,
        arguments: parsedArguments(part.arguments),
        result: textOf(part, 'error', 'result'),
      };
    });
}
