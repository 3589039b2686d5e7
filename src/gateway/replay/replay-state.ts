import type { Call } from '../../core/call.ts';
import { agentFailure } from '../../core/ending.ts';
import { inProcess } from '../../core/in-process.ts';
import type { Divergence, Fidelity } from '../../core/replay.ts';
import type { Step } from '../../core/step.ts';
import { clipped } from '../../core/text.ts';
import type { Recorded } from '../../core/trial.ts';
import type { Comparison, Difference } from './comparison.ts';
import { compareChanges } from './end-state.ts';
import { Schedule } from './schedule.ts';
import { SpareReplies } from './spare-replies.ts';
import { type Background, Translator } from './translator.ts';

const mostNotes = 10;

/** A record being played: which of its calls the agent has yet to make, and where it has left it. */
export class ReplayState {
  readonly recorded: Recorded;
  readonly translator: Translator;
  readonly schedule: Schedule;
  /** The model's own, whole replies from the live part of the record, if they are to be reused. */
  readonly spare: SpareReplies;
  /** Why the trial cannot be graded, if it asked for something that only a model or a shared service could give. */
  stranded: string | undefined;
  #pending: Step[];
  #divergence: Divergence | null = null;
  readonly #notes = new Set<string>();
  /** The calls that have been let through, and whether each was a write. */
  readonly #begun = new Map<Step, boolean>();

  constructor(recorded: Recorded, background: Background) {
    this.recorded = recorded;
    this.translator = new Translator(recorded.steps, background);
    const isSpare = (step: Step): boolean =>
      Boolean(recorded.reusesReplies && !this.replays(step) && step.completion && step.real?.complete);
    this.spare = new SpareReplies(recorded.steps.filter(isSpare), this.translator);
    this.#pending = recorded.steps.filter(({ request }) => request !== null);
    const calls = this.#pending.filter(({ kind }) => kind !== 'session');
    // Live calls that overlapped the replayed ones keep their place too, since a pin counts them.
    const replayed = calls.filter((step) => this.replays(step));
    this.schedule = new Schedule(calls.filter((step) => replayed.some((other) => !follows(step, other))));
  }

  replays({ index }: Step): boolean {
    return index < (this.recorded.liveFrom ?? Number.POSITIVE_INFINITY);
  }

  /** True once nothing more is to be replayed. After a divergence, a trial that was to go live does so at once. */
  get live(): boolean {
    return this.recorded.liveFrom !== null && (this.#divergence !== null || this.#owed.length === 0);
  }

  get spent(): boolean {
    return this.#owed.length === 0;
  }

  /** The recorded step that this call repeats, which is then used up. */
  take(call: Call): Step | undefined {
    const compare = this.translator.asked(call);
    const candidates = this.#pending.filter(
      ({ service, kind }) => service === call.service && kind === call.kind,
    );
    let best: { step: Step; comparison: Comparison } | undefined;
    for (const step of candidates) {
      // Among calls that overlapped, the one that needs the fewest new aliases is the likeliest.
      if (best && follows(step, best.step)) break;
      const comparison = compare(step);
      if (comparison.differences.length > 0) continue;
      if (!best || comparison.aliases.length < best.comparison.aliases.length) best = { step, comparison };
    }
    const step =
      best?.step ?? (call.kind === 'session' ? candidates.find(({ name }) => name === call.name) : undefined);
    if (best) this.translator.learn(best.comparison);
    if (step) this.#pending = this.#pending.filter((other) => other !== step);
    else if (call.kind !== 'session' && !this.#wasUnhooked(call)) this.#missed(call, compare);
    return step;
  }

  /** Call it as a matched call is let through. Reads may come in any order. */
  begin(step: Step, call: Call): void {
    if (call.kind === 'session' || !this.replays(step)) return;
    const writes = call.effect === 'write';
    const ahead = [...this.#begun].find(([other, wrote]) => follows(other, step) && (writes || wrote))?.[0];
    if (ahead)
      this.leave({ step: step.index, type: 'order', expected: nameOf(step), got: `${nameOf(ahead)} first` });
    this.#begun.set(step, writes);
  }

  leave(divergence: Divergence): void {
    this.#divergence ??= divergence;
    this.schedule.abandon();
  }

  note(sentence: string): void {
    if (this.#notes.size < mostNotes) this.#notes.add(sentence);
  }

  /** Ask once the agent is done, with its steps and any answer. */
  fidelity(made: readonly Step[], answer?: string): Fidelity {
    const { steps, liveFrom } = this.recorded;
    const early = this.#skipped() ?? this.#divergence;
    const before = steps.filter((step) => this.replays(step));
    // Today's steps may be numbered otherwise, as when a client shakes hands that had no need to then.
    const wentLive = made.findIndex(
      ({ request, kind, replayed }) => request && kind !== 'session' && !replayed,
    );
    const today = liveFrom === null || wentLive < 0 ? made : made.slice(0, wentLive);
    const comparable = !early && !this.timedOut && liveFrom !== 1;
    const changes = comparable ? compareChanges(before, today, this.translator) : {};
    const said = liveFrom === null && !early && answer !== undefined && this.answerDifference(answer);
    // Where a trial goes live, the calls still under way decide which step a change is put down to.
    const unsure = liveFrom !== null && changes.divergence;
    const notes = [
      ...this.#notes,
      changes.note ?? [],
      unsure
        ? `Before step ${liveFrom} the record has ${unsure.expected}, and the replay ${unsure.got}.`
        : [],
      said ? `The answer differs: the record has ${said.expected}, and the replay ${said.got}.` : [],
    ].flat();
    return { liveFrom, divergence: early ?? (unsure ? null : (changes.divergence ?? null)), notes };
  }

  answerDifference(answer: string): Difference | undefined {
    const { trial } = this.recorded;
    return trial && this.translator.differenceIn(trial.answer ?? '', answer.trim());
  }

  /** The first call that was never made, unless the agent had left the record by then or its time ran out. */
  #skipped(): Divergence | undefined {
    const [step] = this.#owed;
    if (!step || step.index >= (this.#divergence?.step ?? Number.POSITIVE_INFINITY)) return undefined;
    const cutOff = this.timedOut && ![...this.#begun.keys()].some(({ index }) => index > step.index);
    return cutOff
      ? undefined
      : { step: step.index, type: 'missing', expected: summaryOf(step), got: 'no such call' };
  }

  /** True if the record ends where the agent's time ran out, and not where the agent chose. */
  get timedOut(): boolean {
    const { trial } = this.recorded;
    return trial !== undefined && agentFailure(trial.ending) === 'timed-out';
  }

  get #owed(): Step[] {
    return this.#pending.filter((step) => step.kind !== 'session' && this.replays(step));
  }

  /** True for a tool that the record knows only from the model's prompts, as one made without hooks does. */
  #wasUnhooked({ service, name }: Call): boolean {
    return (
      service === inProcess &&
      this.recorded.steps.some((step) => step.kind === 'tool' && !step.request && step.name === name)
    );
  }

  #missed(call: Call, compare: (step: Step) => Comparison): void {
    const owed = this.#owed;
    const [next] = owed;
    if (!next) {
      if (this.recorded.liveFrom !== null || this.timedOut) return;
      const step = this.recorded.steps.length + 1;
      this.leave({ step, type: 'extra', expected: 'no more calls', got: summaryOf(call) });
      return;
    }
    const now = this.#pending.filter((step) => step.kind !== 'session' && !follows(step, next));
    const [nearest] = now
      .filter(({ service }) => service === call.service)
      .map((step) => ({ step, differences: compare(step).differences }))
      .filter(({ step, differences }) => step.name === call.name || differences[0]?.where)
      .sort((a, b) => a.differences.length - b.differences.length);
    // A live call that overlaps the last replayed ones is free to differ.
    if (nearest ? !this.replays(nearest.step) : now.some((step) => !this.replays(step))) return;
    const difference = nearest?.differences[0] && this.#withOrigin(nearest.differences[0]);
    this.leave(
      nearest && difference
        ? { step: nearest.step.index, type: 'changed', ...sidesOf(nameOf(nearest.step), difference) }
        : { step: next.index, type: 'changed', expected: summaryOf(next), got: summaryOf(call) },
    );
  }

  /** Says when a value repeats one from an earlier step, which a reader cannot see from two random ids. */
  #withOrigin(difference: Difference): Difference {
    const old = this.translator.aliases.formerIn(difference.got);
    if (!old || difference.expected.includes(old)) return difference;
    const sent = [...this.#begun.keys()].find(({ request }) => JSON.stringify(request).includes(old));
    return sent ? { ...difference, got: `${difference.got}, the same as at step ${sent.index}` } : difference;
  }
}

export function sidesOf(
  subject: string,
  { where, expected, got }: Difference,
): Pick<Divergence, 'expected' | 'got'> {
  return { expected: `${subject} with ${where ? `${where} = ` : ''}${expected}`, got };
}

export function nameOf({ service, name }: Pick<Step, 'service' | 'name'>): string {
  return `${name} on "${service}"`;
}

function summaryOf(call: Pick<Step, 'service' | 'name' | 'arguments'>): string {
  const given = JSON.stringify(call.arguments);
  return nameOf(call) + (given === 'null' || given === '{}' ? '' : ` with ${clipped(given, 120)}`);
}

/** True if it began only once the other was over. */
function follows(step: Step, other: Step): boolean {
  return step.index > other.index && (step.startMs ?? 0) >= (other.endMs ?? Number.POSITIVE_INFINITY);
}
