import { callPattern } from '../../core/call-pattern.ts';
import type { Message } from '../../core/model.ts';
import type { Step } from '../../core/step.ts';
import { factsAskedFor } from './asking.ts';
import type { Situation, Verdict } from './played.ts';
import type { Line, Part, Script } from './script.ts';

/** Makes the move of a user that a model plays. */
export type Player = (situation: Omit<Situation, 'random' | 'signal'>) => Promise<Move>;

export type Move = Verdict & Partial<Pick<Line, 'perturbations'>> & Pick<Step, 'userCalls'>;

/** The user of one trial. The first of these that applies is said: the shift, facts asked for, the next turn, the model's words. */
export class User {
  /** By name: the turn in which each fact was first given. */
  readonly given = new Map<string, number>();
  /** The turn in which the request changed. */
  shiftedAt: number | undefined;
  /** True if the user would have gone on, but had had its `maxTurns`. */
  cutOff = false;
  readonly #script: Script;
  readonly #player: Player;
  readonly #told = new Map<string, number>();
  #turnsSaid = 0;

  constructor(script: Script, player: Player) {
    this.#script = script;
    this.#player = player;
  }

  /** What the user does, after the agent's reply at the end of `messages`. With none, a briefed user begins. */
  async next(messages: readonly Message[], steps: readonly Step[]): Promise<Move> {
    const turn = messages.length / 2 + 1;
    const mayGoOn = turn <= this.#script.maxTurns;
    const shift = this.shiftedAt === undefined && mayGoOn ? this.#script.shift : undefined;
    const isDue = shift && (shift.after === undefined ? shift.turn === turn : wasCalled(shift.after, steps));
    const move = isDue ? undefined : await this.#usualMove(messages, turn, mayGoOn);
    // A user who has nothing left to say does not wait for the turn to come round.
    if (shift && (!move || (move.type === 'leave' && shift.after === undefined))) {
      this.shiftedAt = turn;
      this.#told.clear();
      return { type: 'message', text: shift.text, perturbations: shift.perturbations };
    }
    return move ?? { type: 'leave' };
  }

  get #part(): Part {
    return (this.shiftedAt && this.#script.shift?.part) || this.#script;
  }

  async #usualMove(messages: readonly Message[], turn: number, mayGoOn: boolean): Promise<Move> {
    const { turns, facts, role } = this.#part;
    // A model gives facts in its own words. One that is withheld is given by rule, so that asking for it can be seen.
    const byRule = facts.filter(({ withheld }) => withheld || !role);
    const asked = factsAskedFor(messages.at(-1)?.content ?? '', byRule, this.#told);
    const scripted = messages.length > 0 ? turns[this.#turnsSaid] : undefined;
    if (!mayGoOn) {
      this.cutOff = asked.length > 0 || scripted !== undefined || role !== undefined;
      return { type: 'leave' };
    }
    if (asked.length > 0) {
      for (const { name } of asked) {
        this.#told.set(name, (this.#told.get(name) ?? 0) + 1);
        if (!this.given.has(name)) this.given.set(name, turn);
      }
      const text = asked.map((fact) => fact.text).join('\n');
      return { type: 'message', text, perturbations: asked.flatMap((fact) => fact.perturbations) };
    }
    if (scripted) {
      this.#turnsSaid++;
      return { type: 'message', ...scripted };
    }
    if (!role) return { type: 'leave' };
    return this.#player({
      role,
      facts: facts.filter(({ name, withheld }) => !withheld || this.given.has(name)),
      changed: this.shiftedAt ? this.#script.shift?.text : undefined,
      messages,
    });
  }
}

function wasCalled(pattern: string, steps: readonly Step[]): boolean {
  return steps.some((step) => step.reached !== false && isCallTo(pattern, step));
}

/** By the call's own name, or by that of the model's tool which it carries out. */
export function isCallTo(pattern: string, { kind, name, toolCall }: Step): boolean {
  return kind === 'tool' && [name, toolCall?.name ?? name].some(callPattern(pattern));
}
