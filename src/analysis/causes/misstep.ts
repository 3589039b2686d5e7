import type { Step } from '../../core/step.ts';
import type { Pair } from './align.ts';
import { isWrite } from './calls.ts';
import { movesOf } from './moves.ts';
import { wordsIn } from './steady.ts';

/**
 * The step at which a trial went wrong, going by one that passed: the first call that differs to some effect, or the
 * model's reply that asked for it. If the calls are all alike, it is the last thing that the model said.
 */
export function misstep(
  steps: readonly Step[],
  passing: { steps: readonly Step[]; pairs: readonly Pair[] },
): Step | undefined {
  const byIndex = (own: readonly Step[], other: readonly Step[]) =>
    new Map(movesOf(own, other).map((move) => [move.step.index, move]));
  const [ours, theirs] = [byIndex(steps, passing.steps), byIndex(passing.steps, steps)];

  const at = passing.pairs.findIndex(({ step, other, differs }) => {
    const [a, b] = [ours.get(step ?? 0), theirs.get(other ?? 0)];
    // A read that was put another way and got the same answer changed nothing.
    if (a && b && !isWrite(a.step) && a.reply === b.reply) return false;
    return differs.some((aspect) => aspect !== 'fault' && aspect !== 'wording');
  });
  if (at < 0) return steps.findLast(({ completion }) => completion);

  const taken = passing.pairs.slice(at).find(({ step }) => step !== null)?.step ?? steps.length;
  const asker = steps.findLast(({ index, completion }) => index <= taken && completion);
  const isUsual = [...theirs.values()].some(({ act }) => act === ours.get(asker?.index ?? 0)?.act);
  // A model may also give its choice as text, for the agent's code to act on.
  const usual = wordsIn(theirs.get(passing.pairs[at]?.other ?? 0)?.step.arguments ?? null);
  const said = wordsIn(asker?.completion?.toolCalls.length === 0 ? asker.completion.text : null);
  const wasTold = wordsIn(steps[taken - 1]?.arguments ?? null).some(
    (word) => !usual.includes(word) && said.includes(word),
  );
  return asker && (!isUsual || wasTold) ? asker : steps[taken - 1];
}
