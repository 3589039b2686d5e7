import { relative } from 'node:path';
import type { Run } from '../../core/run.ts';
import { holdsTraces } from '../../core/run.ts';
import { count, dollars } from '../../core/text.ts';
import type { Trial } from '../../core/trial.ts';
import { describeBudget } from '../../engine/explain/budget.ts';
import { type ExplainOptions, explain, explainBudget } from '../../engine/explain/explain.ts';
import { savedExplanation } from '../../engine/explain/explanation.ts';
import { planOf } from '../../engine/plan/plan.ts';
import { specOf } from '../../engine/replay/replan.ts';
import { replay } from '../../engine/replay/replay.ts';
import { isSettled, promote } from '../promote/promote.ts';
import type { Action } from './actions.ts';
import { keyOf } from './catalogue.ts';

function optionsFrom({ signal, onProgress }: Parameters<Action['act']>[0]): ExplainOptions {
  return {
    signal,
    onProgress: ({ passed, failed, errored, planned }) => onProgress(passed + failed + errored, planned),
  };
}

export function explaining(run: Run, { id }: Trial): Action {
  return {
    budget: async () => describeBudget(await explainBudget(run, id)),
    async act(hooks) {
      const { summary, notes, cause, nearest, reruns, usd } = await explain(run, id, optionsFrom(hooks));
      const [title = '', ...rest] = summary;
      const spent = `It took ${count(reruns, 'rerun')}${usd === null ? '' : ` and ${dollars(usd)}`}.`;
      const step = cause.type === 'unknown' ? (nearest?.differences[0]?.step ?? null) : cause.step;
      const links = step === null ? [] : [{ text: `Go to step ${step}`, trial: id, step }];
      return { title, details: [...rest, ...notes, ...(reruns > 0 ? [spent] : [])], links };
    },
  };
}

export function promoting(run: Run, trial: Trial): Action {
  return {
    async budget() {
      if (holdsTraces(run))
        return "Budget: no reruns. The task goes beside the spec in the viewer's working folder.";
      await specOf(run);
      const kept = savedExplanation(run, trial);
      return !kept || !isSettled(kept)
        ? `The failure is shrunk first. ${describeBudget(await explainBudget(run, trial.id))}`
        : 'Budget: no reruns, since this trial has been explained.';
    },
    async act(hooks) {
      const { file, text, written } = await promote(run, trial.id, optionsFrom(hooks));
      const title = written
        ? `Wrote ${relative('.', file)}`
        : `${relative('.', file)} holds this failure already.`;
      return {
        title,
        details: ['Every later run includes it. Read it, and then commit it.'],
        text,
        links: [],
      };
    },
  };
}

export function replaying(run: Run, { id, usage }: Trial, from: number): Action {
  return {
    async budget() {
      const { metered } = planOf(await specOf(run), {});
      const price =
        usage.usd === null ? 'at a cost that is not known' : `and the whole trial cost ${dollars(usage.usd)}`;
      return `Budget: 1 rerun${metered ? `. From step ${from} it calls a real model, ${price}` : ', with no real model'}.`;
    },
    async act({ signal }) {
      const {
        trial,
        run: own,
        sameOutcome,
        divergence,
        steps,
        notes,
      } = await replay(run, id, { from, signal });
      return {
        title: `The replay ${trial.outcome}${sameOutcome ? ', as the trial did' : ', with another outcome than the trial had'}.`,
        details: [
          trial.reason?.split('\n', 1) ?? [],
          `${count(steps.replayed, 'call')} came from the record, and ${steps.live} went live.`,
          divergence
            ? `It left the record at step ${divergence.step}: expected ${divergence.expected}, got ${divergence.got}.`
            : [],
          notes,
        ].flat(),
        links: [{ text: 'Open the replay', run: keyOf(own.location), trial: trial.id, step: from }],
      };
    },
  };
}
