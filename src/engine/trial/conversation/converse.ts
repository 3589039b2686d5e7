import type { AgentResult } from '../../../agents/agent-kind.ts';
import { filledScript, type Script } from '../../../agents/users/script.ts';
import { User } from '../../../agents/users/user.ts';
import type { Message } from '../../../core/model.ts';
import type { Scope } from '../../../core/template.ts';
import type { Perturbation } from '../../../core/trial.ts';
import type { Traffic } from '../../../gateway/traffic.ts';
import { inputText } from '../../plan/input.ts';
import type { AgentSession } from '../agent-session.ts';
import type { TrialContext } from '../trial-context.ts';
import { playerOf, wasRecorded } from './player.ts';
import { meetsNewGoal } from './shift.ts';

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

interface Opening {
  input: string;
  /** References here lead to the gateway. */
  scope: Scope;
  agent: AgentSession;
  traffic: Traffic;
}

/** Has the user and the agent take turns, until the user is done or the agent fails. The result is that of the last turn. */
export async function converse(
  { input, scope, agent, traffic }: Opening,
  context: TrialContext,
): Promise<{ result: AgentResult; talk?: Talk }> {
  const { conversation, recorded } = context.planned;
  const messages: Message[] = [{ role: 'user', content: input }];
  if (!conversation) return { result: await agent.replyTo(messages) };

  const script = filledScript(conversation, (text) => inputText({ input: text, perturbations: [] }, scope));
  const user = new User(script, playerOf(context));
  const talk: Talk = { script, user, messages, perturbations: [], progress: [] };
  const turn = (): number => Math.floor(messages.length / 2) + 1;
  const hear = (text: string, error: string | null = null): Promise<void> =>
    traffic.say({
      kind: 'user',
      name: 'user',
      arguments: text,
      error,
      ...(turn() === 1 && { startMs: 0, endMs: 0 }),
      ...(wasRecorded(recorded, turn(), text) && { replayed: true }),
    });

  await hear(input);
  for (;;) {
    const result = await agent.replyTo([...messages]);
    if (result.ending !== 'answered' || context.signal.aborted) return { result, talk };
    messages.push({ role: 'assistant', content: result.answer.trim() });
    await traffic.say({ kind: 'reply', name: 'respond', arguments: result.answer.trim() });

    const hadShifted = user.shiftedAt !== undefined;
    const move = await user.next(messages, traffic.steps);
    if (move.type === 'leave') return { result, talk };
    if (move.type === 'mistake') {
      await hear(move.text, move.what);
      return { result, talk: { ...talk, mistake: `the model-played user ${move.what}` } };
    }
    if (hadShifted) talk.progress.push(await meetsNewGoal({ input, result, steps: traffic.steps }, context));
    await hear(move.text);
    talk.perturbations.push(...move.perturbations.map((each) => ({ ...each, turn: turn() })));
    messages.push({ role: 'user', content: move.text });
  }
}
