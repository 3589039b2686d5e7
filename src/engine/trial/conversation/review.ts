import { questionsIn, wantsInformation } from '../../../agents/users/asking.ts';
import type { ConversationSummary } from '../../../core/conversation.ts';
import type { Breakage } from '../../../core/service.ts';
import type { Trial } from '../../../core/trial.ts';
import type { Evidence } from '../../../grade/checks/check-kind.ts';
import { conditionMet } from '../../../spec/under.ts';
import { evidenceOf, inspect } from '../inspect.ts';
import type { TrialContext } from '../trial-context.ts';
import type { Turn } from '../turn.ts';
import type { Talk } from './converse.ts';
import { judgeAsking } from './missing.ts';
import { leftoverResults, withNewGoal } from './shift.ts';
import { shiftSummary } from './shift-summary.ts';

interface Findings extends Awaited<ReturnType<typeof inspect>> {
  /** Why the trial cannot be graded, where the user is the cause. */
  unfit?: Breakage;
  told?: Pick<Trial, 'conversation' | 'perturbations'>;
}

/** Inspects a trial. In a conversation, the checks follow the goal that the user had at its end. */
export async function review(
  turn: Turn,
  tables: Evidence['tables'],
  context: TrialContext,
): Promise<Findings> {
  const { talk } = turn;
  if (!talk) return inspect(turn, tables, context);
  const { key, task, perturbations } = context.planned;
  const { shiftedAt } = talk.user;
  // First, since a `command` check may change what is there.
  const leftovers = shiftedAt ? await leftoverResults(evidenceOf(turn, tables, context), context) : [];
  const found = await inspect(turn, tables, shiftedAt ? withNewGoal(context) : context);
  const asking =
    conditionMet(task, key) === 'missing-field' && turn.result.ending !== 'errored'
      ? judgeAsking(turn, talk, task.missing?.neededBy, found.gaveUp === true)
      : undefined;

  const conversation: ConversationSummary = {
    user: talk.script.role ? 'model' : talk.script.facts.length > 0 ? 'rules' : 'scripted',
    turns: Math.ceil(talk.messages.length / 2),
    missing: asking?.missing,
    ...(talk.script.shift && {
      shift: shiftedAt
        ? shiftSummary(turn, task, {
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
  const wouldPass = turn.result.ending === 'answered' && checks.every(({ outcome }) => outcome === 'passed');
  const reason = talk.mistake ?? (wouldPass ? (whyUnshifted(talk) ?? asking?.doubt) : undefined);
  return {
    ...found,
    checks,
    unfit: reason ? { reason, survivable: false } : undefined,
    warnings: [...(found.warnings ?? []), ...talkWarnings(talk, task.id)],
    told: { conversation, perturbations: [...perturbations, ...talk.perturbations] },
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
