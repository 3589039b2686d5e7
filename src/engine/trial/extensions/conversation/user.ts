import { playBriefedUser } from '../../../../agents/users/briefed.ts';
import { playUser, type Verdict } from '../../../../agents/users/played.ts';
import type { Script } from '../../../../agents/users/script.ts';
import type { Move, Player, User } from '../../../../agents/users/user.ts';
import { HarnessError } from '../../../../core/errors.ts';
import { asText } from '../../../../core/json.ts';
import type { Message } from '../../../../core/model.ts';
import { seededRandom } from '../../../../core/random.ts';
import type { Step, UserCall } from '../../../../core/step.ts';
import type { Perturbation } from '../../../../core/trial.ts';
import { perturbMessage } from '../../../plan/input.ts';
import type { PlannedTrial } from '../../../plan/trials.ts';
import type { TrialContext } from '../../context.ts';

/** What was said in a trial of several turns, and how the user fared. */
export interface Talk {
  script: Script;
  user: User;
  messages: Message[];
  /** Of the later messages that were said. */
  perturbations: Perturbation[];
  /** After each turn from the shift on but the last: whether the new goal's checks held. Null where that cannot be asked. */
  progress: (boolean | null)[];
  /** How a model-played user went wrong. */
  mistake?: string;
}

type Recorded = PlannedTrial['recorded'];

/** The name of the step of a user who used its tools and then left without a word. */
export const leaving = 'leave';

/** Plays the user from the record while there is one, and then with the spec's model. */
export function playerOf({ planned, models, run, services, signal }: TrialContext): Player {
  const { recorded, faultSchedule, conversation, task, key } = planned;
  const { seed, repeat } = faultSchedule;
  const random = seededRandom('user', seed, faultSchedule.task, repeat);
  const broke = (what: string, text = ''): Verdict => ({ type: 'mistake', text, what, advice: '' });
  const briefing = services.running.get(conversation?.role?.briefedBy ?? '')?.briefing;
  const calls: UserCall[][] = [];

  async function move(situation: Parameters<Player>[0], turn: number): Promise<Move> {
    const step = recordedTurn(recorded, turn);
    for (const call of step?.userCalls ?? [])
      calls.at(-1)?.push({ ...call, result: (await briefing?.call(call.name, call.arguments)) ?? '' });
    if (step?.error) return broke(step.error, asText(step.arguments));
    const shift = conversation?.shift?.text;
    // A recorded shift was the script's doing, once the model had left.
    const left = step
      ? step.name === leaving || (!situation.changed && shift?.join('') === step.arguments)
      : isAllReplayed(recorded);
    if (left) return { type: 'leave' };
    if (step) return { type: 'message', text: asText(step.arguments) };

    if (!models.user) return broke('has no model: the spec has no "user" under "models"');
    const shown = { ...run.redact(situation), random, signal };
    if (!briefing) return playUser(models.user, shown);
    const verdict = await playBriefedUser(models.user, briefing, { ...shown, calls });
    if (verdict.type !== 'message') return verdict;
    // Nothing of this user is scripted, so its own words are what ε acts on.
    const draw = { seed, repeat, epsilon: key.epsilon };
    return { ...verdict, ...perturbMessage(run, task, { text: verdict.text, turn }, draw) };
  }

  return async (situation) => {
    const userCalls: UserCall[] = [];
    calls.push(userCalls);
    try {
      return { ...(await move(situation, situation.messages.length / 2 + 1)), userCalls };
    } catch (error) {
      if (error instanceof HarnessError) return broke(`could not go on: ${error.message}`);
      throw error;
    }
  };
}

export function wasRecorded(recorded: Recorded, turn: number, text: string): boolean {
  return recordedTurn(recorded, turn)?.arguments === text;
}

/** The user's step for this turn, if it is to be replayed. */
function recordedTurn(recorded: Recorded, turn: number): Step | undefined {
  const step = recorded?.steps.filter(({ kind }) => kind === 'user')[turn - 1];
  return step && step.index < (recorded?.liveFrom ?? Number.POSITIVE_INFINITY) ? step : undefined;
}

function isAllReplayed(recorded: Recorded): boolean {
  return recorded?.liveFrom === null;
}
