import type { AgentResult } from '../../../../agents/agent-kind.ts';
import { questionsIn, wantsInformation } from '../../../../agents/users/asking.ts';
import { filledScript } from '../../../../agents/users/script.ts';
import { type Move, User } from '../../../../agents/users/user.ts';
import type { ConversationSummary } from '../../../../core/conversation.ts';
import type { Step } from '../../../../core/step.ts';
import { conditionMet } from '../../../../spec/under.ts';
import { inputText } from '../../../plan/input.ts';
import { evidenceOf } from '../../checks.ts';
import type { TrialContext, TrialStart } from '../../context.ts';
import type { AgentRun, Extension, Findings, Session } from '../../extension.ts';
import { judgeAsking } from './missing.ts';
import { leftoverResults, meetsNewGoal, shiftSummary, withNewGoal } from './shift.ts';
import { leaving, playerOf, type Talk, wasRecorded } from './user.ts';

/** Has a user and the agent take turns. The checks then follow the goal that the user had at the end. */
export function conversation({ planned }: TrialStart): Extension | undefined {
  const written = planned.conversation;
  if (!written) return undefined;
  let talk: Talk | undefined;
  return {
    takeTurns(session, context) {
      const script = filledScript(written, (text) =>
        inputText({ input: text, perturbations: [] }, session.scope),
      );
      const user = new User(script, playerOf(context));
      talk = {
        script,
        user,
        messages: [],
        perturbations: [],
        progress: [],
      };
      return converse(talk, session, context);
    },
    review: (agent, context, check) => (talk ? review(talk, agent, context, check) : check(context)),
  };
}

/** Takes turns until the user is done or the agent fails, and gives the result of the last. */
async function converse(
  talk: Talk,
  { input, traffic, replyTo }: Session,
  context: TrialContext,
): Promise<AgentResult> {
  const { user, messages } = talk;
  const { recorded } = context.planned;
  const turn = (): number => Math.floor(messages.length / 2) + 1;
  const hear = (name: string, text: string, more: Partial<Step> = {}): Promise<void> =>
    traffic.say({
      kind: 'user',
      name,
      arguments: text,
      ...more,
      ...(turn() === 1 && { startMs: 0, endMs: 0 }),
      ...(wasRecorded(recorded, turn(), text) && { replayed: true }),
    });

  /** Records a move, and says whether the conversation goes on. */
  async function make(move: Move): Promise<boolean> {
    const calls = move.userCalls?.length ? { userCalls: move.userCalls } : undefined;
    if (move.type === 'leave') {
      if (calls) await hear(leaving, '', calls);
      return false;
    }
    if (move.type === 'mistake') {
      await hear('user', move.text, { ...calls, error: move.what });
      talk.mistake = `the model-played user ${move.what}`;
      return false;
    }
    await hear('user', move.text, calls);
    talk.perturbations.push(...(move.perturbations ?? []).map((each) => ({ ...each, turn: turn() })));
    messages.push({ role: 'user', content: move.text });
    return true;
  }

  const opening: Move = talk.script.role?.briefedBy
    ? await user.next([], [])
    : { type: 'message', text: input };
  if (!(await make(opening)))
    return { ending: 'errored', reason: talk.mistake ?? 'the user did not begin', stderr: '' };
  for (;;) {
    const result = await replyTo([...messages]);
    if (result.ending !== 'answered' || context.signal.aborted) return result;
    messages.push({ role: 'assistant', content: result.answer.trim() });
    await traffic.say({ kind: 'reply', name: 'respond', arguments: result.answer.trim() });

    const hadShifted = user.shiftedAt !== undefined;
    const move = await user.next(messages, traffic.steps);
    if (hadShifted && move.type === 'message')
      talk.progress.push(await meetsNewGoal({ input, result, steps: traffic.steps }, context));
    if (!(await make(move))) return result;
  }
}

async function review(
  talk: Talk,
  agent: AgentRun,
  context: TrialContext,
  check: (context: TrialContext) => Promise<Findings>,
): Promise<Findings> {
  const { key, task, perturbations } = context.planned;
  const { shiftedAt } = talk.user;
  // First, since a `command` check may change what is there.
  const leftovers = shiftedAt ? await leftoverResults(evidenceOf(agent, context), context) : [];
  const found = await check(shiftedAt ? withNewGoal(context) : context);
  const asking =
    conditionMet(task, key) === 'missing-field' && agent.result.ending !== 'errored'
      ? judgeAsking(agent, talk, task.missing?.neededBy, found.gaveUp === true)
      : undefined;

  const conversation: ConversationSummary = {
    user: talk.script.role ? 'model' : talk.script.facts.length > 0 ? 'rules' : 'scripted',
    turns: Math.ceil(talk.messages.length / 2),
    missing: asking?.missing,
    ...(talk.script.shift && {
      shift: shiftedAt
        ? shiftSummary(agent, task, {
            turn: shiftedAt,
            progress: talk.progress,
            checks: found.checks,
            leftovers,
          })
        : null,
    }),
  };
  const checks = [...(asking ? [asking.check] : []), ...found.checks, ...leftovers];
  // An agent that failed has failed. One that did all it was asked may not have been tested, and must not pass.
  const wouldPass = agent.result.ending === 'answered' && checks.every(({ outcome }) => outcome === 'passed');
  const reason = talk.mistake ?? (wouldPass ? (whyUnshifted(talk) ?? asking?.doubt) : undefined);
  return {
    ...found,
    checks,
    untested: reason ? [reason] : [],
    warnings: [...found.warnings, ...talkWarnings(talk, task.id)],
    conversation: { conversation, perturbations: [...perturbations, ...talk.perturbations] },
  };
}

function whyUnshifted({ script, user }: Talk): string | undefined {
  if (!script.shift || user.shiftedAt) return undefined;
  return script.shift.after && !user.cutOff
    ? `the goal never shifted: the agent finished with no call like "${script.shift.after}". Check "after" in the task's shift.`
    : 'the goal never shifted: the user ran out of turns first. Raise "maxTurns".';
}

/** Where the user, and not the agent, may be why the conversation ended. */
function talkWarnings({ script, user, messages }: Talk, task: string): string[] {
  const last = messages.at(-1);
  if (last?.role !== 'assistant') return [];
  if (user.cutOff) return [`The conversation of task "${task}" was ended at the user's "maxTurns".`];
  const holdsMore = !script.role && script.facts.some(({ name }) => !user.given.has(name));
  return holdsMore && questionsIn(last.content).some(wantsInformation)
    ? [
        `The agent asked something that matched none of the facts of task "${task}". If one was meant, add its words under "when".`,
      ]
    : [];
}
