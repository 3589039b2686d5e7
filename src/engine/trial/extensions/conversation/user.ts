import { playUser, type Verdict } from '../../../../agents/users/played.ts';
import type { Script } from '../../../../agents/users/script.ts';
import type { Player, User } from '../../../../agents/users/user.ts';
import { asText } from '../../../../core/json.ts';
import type { Message } from '../../../../core/model.ts';
import { ModelError } from '../../../../core/own-model.ts';
import { seededRandom } from '../../../../core/random.ts';
import type { Step } from '../../../../core/step.ts';
import type { Perturbation } from '../../../../core/trial.ts';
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

/** Plays the user from the record while there is one, and then with the spec's model. */
export function playerOf({
  planned: { recorded, faultSchedule, conversation },
  models,
  run,
  signal,
}: TrialContext): Player {
  const random = seededRandom('user', faultSchedule.seed, faultSchedule.task, faultSchedule.repeat);
  const broke = (what: string): Verdict => ({ type: 'mistake', text: '', what, advice: '' });

  return async (situation) => {
    const turn = situation.messages.length / 2 + 1;
    const step = recordedTurn(recorded, turn);
    if (step?.error) return { ...broke(step.error), text: asText(step.arguments) };
    const shift = conversation?.shift?.text;
    // A recorded shift was the script's doing, once the model had left.
    const left = step ? !situation.changed && shift?.join('') === step.arguments : isAllReplayed(recorded);
    if (left) return { type: 'leave' };
    if (step) return { type: 'message', text: asText(step.arguments) };

    if (!models.user) return broke('has no model: the spec has no "user" under "models"');
    try {
      return await playUser(models.user, { ...run.redact(situation), random, signal });
    } catch (error) {
      if (error instanceof ModelError) return broke(`could not go on: ${error.message}`);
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
