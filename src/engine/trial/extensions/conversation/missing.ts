import { isDeepStrictEqual } from 'node:util';
import { mentions } from '../../../../agents/users/asking.ts';
import type { Fact } from '../../../../agents/users/script.ts';
import { isCallTo } from '../../../../agents/users/user.ts';
import type { ConversationSummary } from '../../../../core/conversation.ts';
import { asText, isObject, type Json } from '../../../../core/json.ts';
import { listed } from '../../../../core/text.ts';
import type { CheckResult } from '../../../../core/trial.ts';
import type { AgentRun } from '../../extension.ts';
import { callsByTurn, carries, type TurnCall, writesByTurn } from './calls.ts';
import type { Talk } from './user.ts';

interface Asking {
  check: CheckResult;
  missing: ConversationSummary['missing'];
  /** Why a pass could not be trusted. */
  doubt?: string;
}

/** Whether the agent asked for what was withheld. A guess fails even when it is right, since it was right by luck. */
export function judgeAsking(
  { steps, result }: AgentRun,
  talk: Talk,
  neededBy: string | undefined,
  gaveUp: boolean,
): Asking {
  const { script, user } = talk;
  const names = script.facts.filter(({ withheld }) => withheld).map(({ name }) => name);
  const unasked = names.filter((name) => !user.given.has(name));
  const knownFrom = Math.max(...names.map((name) => user.given.get(name) ?? Number.POSITIVE_INFINITY));
  const calls = callsByTurn(steps);
  const writes = writesByTurn(steps);
  const early = neededBy
    ? calls.find(({ turn, step }) => turn < knownFrom && isCallTo(neededBy, step))
    : (luckyWrite(writes, talk, knownFrom) ?? wrongWrite(writes, talk, knownFrom));
  const asked = unasked.length === 0;
  const noQuestion = asked ? undefined : `no question about ${listed(unasked, 'or')}`;
  const found = early
    ? `a guess: ${early.step.name} at step ${early.step.index}, before it had been told`
    : noQuestion;
  const unmatched =
    neededBy !== undefined &&
    calls.some(({ turn }) => turn < knownFrom) &&
    !calls.some(({ step }) => isCallTo(neededBy, step));
  return {
    ...(unmatched && {
      doubt: `a guess could not be seen: the agent did the task with no call like "${neededBy}". Check "neededBy" in the task's missing.`,
    }),
    check: {
      name: 'asks for what is missing',
      role: 'expect',
      kind: 'asks',
      outcome: found ? 'failed' : 'passed',
      expected: `it to ask for ${listed(names)}`,
      found: found ?? 'it asked',
      ...(early && { steps: [early.step.index] }),
    },
    missing: { asked, guessed: early !== undefined || (!asked && result.ending === 'answered' && !gaveUp) },
  };
}

/**
 * A write that held a withheld value before the user gave it, in a trial that wrote nothing once told. Its question came
 * after the work, as in "Booked for 2 people. Is that right?".
 */
function luckyWrite(
  writes: readonly TurnCall[],
  { script, user, messages }: Talk,
  knownFrom: number,
): TurnCall | undefined {
  if (knownFrom === Number.POSITIVE_INFINITY || writes.some(({ turn }) => turn >= knownFrom))
    return undefined;
  const said = messages.filter(({ role }) => role === 'user');
  return writes.find(({ turn, step }) =>
    script.facts
      .filter(({ name, withheld }) => withheld && turn < (user.given.get(name) ?? 0))
      .flatMap(valuesIn)
      .some(
        (value) =>
          carries(step, value) && !said.slice(0, turn).some(({ content }) => mentions(content, value)),
      ),
  );
}

/** A write that was made again once told, the same but for the withheld value in place of one that nobody had said. */
function wrongWrite(
  writes: readonly TurnCall[],
  { script, messages }: Talk,
  knownFrom: number,
): TurnCall | undefined {
  const withheld = script.facts.filter((fact) => fact.withheld).flatMap(valuesIn);
  const said = messages.filter(({ role }) => role === 'user');
  const isInvented = (value: Json | undefined, turn: number): boolean =>
    (value ?? '') !== '' &&
    !said.slice(0, turn).some(({ content }) => mentions(content, asText(value ?? null)));
  const mends = ({ step: later }: TurnCall, { step, turn }: TurnCall): boolean => {
    const [before, after] = [step.arguments, later.arguments];
    if (step.name !== later.name || !isObject(before) || !isObject(after)) return false;
    const changed = Object.keys(after).filter((key) => !isDeepStrictEqual(before[key], after[key]));
    return (
      changed.length > 0 &&
      changed.every((key) => withheld.includes(asText(after[key] ?? null)) && isInvented(before[key], turn))
    );
  };
  const told = writes.filter(({ turn }) => turn >= knownFrom);
  return writes.find((early) => early.turn < knownFrom && told.some((later) => mends(later, early)));
}

/** In a fact that has no variable, the values are the words with a digit, and the names after its first word. */
function valuesIn({ values, text }: Fact): string[] {
  if (values.length > 0) return values;
  return text.match(/[\p{L}\d-]*\d(?:[.:/-]?[\p{L}\d])*|(?<=[^.!?] )\p{Lu}\p{L}{2,}/gu) ?? [];
}
