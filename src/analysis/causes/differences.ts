import { isWrite, wasDone } from '../../core/call-effect.ts';
import type { StepChange } from '../../core/change.ts';
import { describeChange } from '../../core/change.ts';
import { asText, isObject, type Json } from '../../core/json.ts';
import type { Step } from '../../core/step.ts';
import { clipped } from '../../core/text.ts';
import { gotRealReply, routeOf } from './calls.ts';
import { maskFor, replyOf } from './masking.ts';

/** A step as it is compared with another trial's: each text is equal where the two did the same. */
export interface ComparableStep {
  step: Step;
  /** Whom it called, and for what. */
  call: string;
  /** The call with its arguments. For a model: the tool calls that it asked for. */
  act: string;
  /** What a tool answered, or a model or a user said. */
  reply: string;
  changes: { text: string; change: StepChange }[];
  writes: boolean;
}

/** The steps of a trial, less housekeeping, made ready to compare with those of `other`. */
export function comparableSteps(steps: readonly Step[], other: readonly Step[]): ComparableStep[] {
  const mask = maskFor(steps, other);
  return steps
    .filter(({ kind, changes }) => kind !== 'session' || changes?.length)
    .map((step) => {
      const { kind, name, completion } = step;
      const call = kind === 'tool' ? `${step.service} ${routeOf(JSON.parse(mask(name)))}` : kind;
      const asks = completion?.toolCalls.map((each) => mask([each.name, each.arguments])).sort() ?? [];
      const said = kind === 'user' || kind === 'reply' ? step.arguments : (completion?.text ?? null);
      return {
        step,
        call,
        act: `${call} ${kind === 'tool' ? mask([name, step.arguments]) : asks.join()}`,
        reply: mask(kind === 'tool' ? replyOf(step) : said),
        changes: (step.changes ?? []).map((change) => ({ text: mask(substanceOf(change)), change })),
        writes: isWrite(step),
      };
    });
}

/** A new row's own `id` is left out: it depends on the order of inserts, or on chance. */
function substanceOf({ direct, ...change }: StepChange): Json {
  if (change.type !== 'row' || change.before !== null || !isObject(change.after)) return change;
  const { id, ...columns } = change.after;
  return { ...change, after: columns };
}

/** What two trials did at the same point. One may have done nothing there. */
export interface Match {
  ours: ComparableStep | undefined;
  theirs: ComparableStep | undefined;
}

export interface Difference {
  /**
   * `write` is a difference in calls or arguments that is the first to touch a write. `reply` is what a tool answered
   * to the same call. `wording` is what a model or a user said.
   */
  aspect: 'fault' | 'call' | 'arguments' | 'write' | 'reply' | 'state' | 'wording';
  /** In this trial. For something that it left out, the step that it took next, or its last; null if it took none. */
  step: number | null;
  /** In the other trial, if that has a step there. */
  otherStep: number | null;
  /** What this trial has there, in a line; null for nothing. */
  ours: string | null;
  theirs: string | null;
}

const LONGEST_TEXT = 400;

/** A text, cut to the length of one side of a difference. */
export function lineOf(text: string): string {
  return clipped(text, LONGEST_TEXT);
}

/** For each match, the ways in which its two sides differ. */
export function differencesIn(matches: readonly Match[]): Difference[][] {
  const surplus = {
    ours: surplusOf(matches, 'ours', 'theirs'),
    theirs: surplusOf(matches, 'theirs', 'ours'),
  };
  return matches.map(({ ours, theirs }, at) => {
    const nearest = ours ?? matches.find((match, i) => i > at && match.ours)?.ours ?? lastOf(matches);
    const of = (aspect: Difference['aspect'], text: (move: ComparableStep) => string | null): Difference => {
      const side = (move: ComparableStep | undefined): string | null => {
        const line = move && text(move);
        return line ? lineOf(line) : null;
      };
      const steps = { step: nearest?.step.index ?? null, otherStep: theirs?.step.index ?? null };
      return { aspect, ...steps, ours: side(ours), theirs: side(theirs) };
    };
    const aspect = isPlainRetry(matches, at) ? undefined : aspectOf(ours, theirs);
    const changed = (move: ComparableStep): string | null =>
      (surplus.ours.get(move) ?? surplus.theirs.get(move))?.join('; ') ?? null;
    const state = of('state', changed);
    return [
      ...(ours?.step.fault && ours.step.fault !== theirs?.step.fault ? [of('fault', faultText)] : []),
      ...(aspect ? [of(aspect, aspect === 'reply' ? replyText : ({ step }) => stepText(step))] : []),
      ...(state.ours || state.theirs ? [state] : []),
    ];
  });
}

/**
 * Whether this is only a retry after a fault. A retry does matter if it repeats a write, or if only the other trial
 * made it.
 */
function isPlainRetry(matches: readonly Match[], at: number): boolean {
  const { ours, theirs } = matches[at] ?? {};
  if (ours && theirs) return false;
  const [side, act] = ours ? (['ours', ours.act] as const) : (['theirs', theirs?.act] as const);
  const earlier = matches.findLast((match, i) => i < at && match[side]?.act === act);
  const faulted = earlier?.[side];
  if (!faulted?.step.fault || gotRealReply(faulted.step)) return false;
  return ours ? !(faulted.writes && wasDone(faulted.step)) : !earlier?.ours?.step.fault;
}

function lastOf(matches: readonly Match[]): ComparableStep | undefined {
  return matches.findLast(({ ours }) => ours)?.ours;
}

function aspectOf(
  ours: ComparableStep | undefined,
  theirs: ComparableStep | undefined,
): Difference['aspect'] | undefined {
  const { step } = ours ?? theirs ?? {};
  if (step?.kind !== 'tool') {
    // What a model asks for shows in the calls that follow, however it batches them.
    const spoke = [ours, theirs].some((move) => move?.reply.match(/^".+"$/s));
    return spoke && ours?.reply !== theirs?.reply ? 'wording' : undefined;
  }
  if (!ours || !theirs) return 'call';
  if (ours.act !== theirs.act) return 'arguments';
  return ours.step.fault || theirs.step.fault || ours.reply === theirs.reply ? undefined : 'reply';
}

/** By move, the changes of state that one side made more often than the other did in its whole trial. */
function surplusOf(
  matches: readonly Match[],
  side: keyof Match,
  against: keyof Match,
): Map<ComparableStep, string[]> {
  const owed = new Map<string, number>();
  for (const { text } of matches.flatMap((match) => match[against]?.changes ?? []))
    owed.set(text, (owed.get(text) ?? 0) + 1);
  const surplus = new Map<ComparableStep, string[]>();
  for (const move of matches.flatMap((match) => match[side] ?? [])) {
    const extra = move.changes.filter(({ text }) => {
      const left = owed.get(text) ?? 0;
      owed.set(text, left - 1);
      return left <= 0;
    });
    if (extra.length > 0)
      surplus.set(
        move,
        extra.slice(0, 3).map(({ change }) => describeChange(change)),
      );
  }
  return surplus;
}

function faultText({ step }: ComparableStep): string {
  return `${step.name} met ${step.fault ?? 'no fault'}`;
}

function replyText({ step }: ComparableStep): string {
  return `${step.name} answered ${asText(replyOf(step))}`;
}

/** A step in a line: a call with its arguments, or what a model or a user said. */
export function stepText({ kind, name, arguments: given, completion }: Step): string {
  if (kind === 'user') return `the user said ${JSON.stringify(given)}`;
  if (kind === 'reply') return `the agent said ${JSON.stringify(given)}`;
  if (!completion) return kind === 'tool' ? callText(name, given) : name;
  const asks = completion.toolCalls.map((call) => callText(call.name, call.arguments));
  return asks.length > 0
    ? `the model asked for ${asks.join(', ')}`
    : `the model said ${JSON.stringify(completion.text)}`;
}

function callText(name: string, given: Json): string {
  return given === null || (isObject(given) && Object.keys(given).length === 0)
    ? name
    : `${name} ${asText(given)}`;
}
