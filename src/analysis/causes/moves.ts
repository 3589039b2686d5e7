import type { StepChange } from '../../core/change.ts';
import { isObject, type Json } from '../../core/json.ts';
import type { Step } from '../../core/step.ts';
import { isWrite, routeOf } from './calls.ts';
import { replyOf, steadyFor } from './steady.ts';

/** A step as it is compared with another trial's: each text is equal where the two did the same. */
export interface Move {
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
export function movesOf(steps: readonly Step[], other: readonly Step[]): Move[] {
  const steady = steadyFor(steps, other);
  return steps
    .filter(({ kind, changes }) => kind !== 'session' || changes?.length)
    .map((step) => {
      const { kind, name, completion } = step;
      const call = kind === 'tool' ? `${step.service} ${routeOf(JSON.parse(steady(name)))}` : kind;
      const asks = completion?.toolCalls.map((each) => steady([each.name, each.arguments])).sort() ?? [];
      const said = kind === 'user' || kind === 'reply' ? step.arguments : (completion?.text ?? null);
      return {
        step,
        call,
        act: `${call} ${kind === 'tool' ? steady([name, step.arguments]) : asks.join()}`,
        reply: steady(kind === 'tool' ? replyOf(step) : said),
        changes: (step.changes ?? []).map((change) => ({ text: steady(substanceOf(change)), change })),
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
