import { mentions } from '../../../../agents/users/asking.ts';
import { isWrite, wasDone } from '../../../../core/call-effect.ts';
import type { ShiftSummary } from '../../../../core/conversation.ts';
import { asText, isObject, type Json } from '../../../../core/json.ts';
import type { Step } from '../../../../core/step.ts';

export interface TurnCall {
  turn: number;
  step: Step;
}

/** A call is a repeat if it was made in this turn or the two before (AgentChangeBench, arXiv 2510.18170). */
const repeatWindow = 3;

/** The tool calls of a conversation, each with the turn that it was made in. */
export function callsByTurn(steps: readonly Step[]): TurnCall[] {
  const turnOf = new Map<number, number>();
  let turn = 0;
  return steps.flatMap((step) => {
    if (step.kind === 'user') turn++;
    turnOf.set(step.index, turn);
    // A tool inside the agent becomes a step only once its result is seen, which may be a turn later.
    const madeIn = step.request ? turn : (turnOf.get(step.toolCall?.askedAt ?? step.index) ?? turn);
    return step.kind === 'tool' ? [{ turn: madeIn, step }] : [];
  });
}

/** The calls that wrote, and the rows that the agent wrote to a database file itself, each as a call of its own. */
export function writesByTurn(steps: readonly Step[]): TurnCall[] {
  let turn = 0;
  const direct = steps.flatMap((step) => {
    if (step.kind === 'user') turn++;
    return (step.changes ?? []).flatMap((change) =>
      change.type === 'row' && change.direct
        ? { turn, step: { ...step, name: `a write to ${change.target}`, arguments: change.after } }
        : [],
    );
  });
  return [...callsByTurn(steps).filter(({ step }) => isWrite(step) && wasDone(step)), ...direct];
}

/** Whether a call's name or arguments hold the value. The `$2` of a SQL statement is not the number 2. */
export function carries({ name, arguments: given }: Step, value: string): boolean {
  const sent =
    isObject(given) && typeof given.sql === 'string'
      ? { ...given, sql: given.sql.replace(/\$\d+/g, '?') }
      : given;
  return mentions(`${name} ${asText(sent)}`, value);
}

export function countCalls(calls: readonly TurnCall[]): ShiftSummary['calls'] {
  const lastMadeIn = new Map<string, number>();
  let repeated = 0;
  for (const { turn, step } of calls) {
    const key = JSON.stringify([step.service, step.name, inOrder(step.arguments)]);
    if (turn - (lastMadeIn.get(key) ?? Number.NEGATIVE_INFINITY) < repeatWindow) repeated++;
    lastMadeIn.set(key, turn);
  }
  return {
    made: calls.length,
    valid: calls.filter(({ step }) => step.reached && wasDone(step)).length,
    repeated,
  };
}

function inOrder(value: Json): Json {
  if (Array.isArray(value)) return value.map(inOrder);
  if (!isObject(value)) return value;
  return Object.keys(value)
    .sort()
    .map((key) => [key, inOrder(value[key] ?? null)]);
}
