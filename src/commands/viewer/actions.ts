import { relative } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { parse } from 'yaml';
import { z } from 'zod';
import { cellName, isGraded } from '../../analysis/measure/cells.ts';
import { InputError, messageOf } from '../../core/errors.ts';
import { isObject, parseJson } from '../../core/json.ts';
import { holdsTraces, type Run } from '../../core/run.ts';
import { count, dollars, figure } from '../../core/text.ts';
import type { CheckResult, Trial } from '../../core/trial.ts';
import { describeBudget, rerunPrice } from '../../engine/explain/budget.ts';
import { type ExplainOptions, explain, explainBudget } from '../../engine/explain/explain.ts';
import { savedExplanation } from '../../engine/explain/explanation.ts';
import { planOf } from '../../engine/plan/plan.ts';
import { specOf } from '../../engine/replay/replan.ts';
import { replay } from '../../engine/replay/replay.ts';
import { explanationView } from '../../present/view/explanation.ts';
import type { LoadedSpec } from '../../spec/spec.ts';
import { isSettled, promote } from '../promote/promote.ts';
import { tryCheck } from '../recheck/recheck.ts';
import { keyOf } from './catalogue.ts';

const requestSchema = z.discriminatedUnion('action', [
  z.object({ action: z.enum(['explain', 'promote']) }),
  z.object({ action: z.literal('replay'), from: z.int().optional() }),
  z.object({ action: z.literal('check'), yaml: z.string() }),
]);

export type ActionRequest = z.infer<typeof requestSchema>;

export interface ActionResult {
  /** What came of it, in a sentence. */
  title: string;
  details: string[];
  /** What it wrote. */
  text?: string;
  /** `run` is a key, where the trial is in another run. */
  links: { text: string; trial: string; run?: string; step?: number }[];
}

export type ActionEvent =
  { progress: { done: number; most: number } } | { result: ActionResult } | { error: string };

/** What a button on a trial's page does. */
interface Action {
  /** The most that it will spend, in a sentence or two. This runs nothing. */
  budget(): Promise<string>;
  act(hooks: { signal: AbortSignal; onProgress(done: number, most: number): void }): Promise<ActionResult>;
}

export function actionFor(run: Run, trial: Trial, body: string): Action {
  const request = requestSchema.safeParse(parseJson(body)).data;
  if (!request) throw new InputError('the request names no action. Reload the page.');
  if (request.action === 'replay') return replayAction(run, trial, request.from);
  if (request.action === 'check') return checkAction(run, request.yaml);
  return request.action === 'explain' ? explainAction(run, trial) : promoteAction(run, trial);
}

function optionsFrom({ signal, onProgress }: Parameters<Action['act']>[0]): ExplainOptions {
  return {
    signal,
    onProgress: ({ passed, failed, errored, planned }) => onProgress(passed + failed + errored, planned),
  };
}

function explainAction(run: Run, { id }: Trial): Action {
  return {
    budget: async () => describeBudget(await explainBudget(run, id)),
    act: async (hooks) => explanationView(await explain(run, id, optionsFrom(hooks))),
  };
}

function promoteAction(run: Run, trial: Trial): Action {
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

function replayBudget(loaded: LoadedSpec, trial: Trial, from: number | undefined): string {
  // Seatrial can hold back only the calls that come through it.
  const unseen = trial.resources.modelCalls
    ? ''
    : ' If the agent calls a model past the gateway, it will do so again.';
  if (from === undefined)
    return `Budget: 1 rerun, with no call to a model. If today's agent asks for a reply that the record lacks, the replay ends there.${unseen}`;
  if (!planOf(loaded, {}).metered) return `Budget: 1 rerun, and the spec has no real model.${unseen}`;
  const usd = rerunPrice(trial);
  const price = usd === null ? 'The cost is not known' : `The whole trial cost ${dollars(usd)}`;
  return `Budget: 1 rerun, on a real model. It goes live at step ${from}, or sooner if today's agent leaves the record, as it does after a change of prompt. ${price}.`;
}

function replayAction(run: Run, original: Trial, from: number | undefined): Action {
  return {
    budget: async () => replayBudget(await specOf(run), original, from),
    async act({ signal }) {
      const {
        trial,
        run: own,
        sameOutcome,
        divergence,
        steps,
        notes,
      } = await replay(run, original.id, { from, signal });
      return {
        title: `The replay ${trial.outcome}${sameOutcome ? ', as the trial did' : ', with another outcome than the trial had'}.`,
        details: [
          trial.reason?.split('\n', 1) ?? [],
          `${count(steps.replayed, 'call')} came from the record${from === undefined ? '' : `, and ${steps.live} went live`}.`,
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

const MOST_LINKS = 200;

/** Tries a drafted check on every trial of a run, from the record. */
function checkAction(run: Run, yaml: string): Action {
  return {
    budget: async () =>
      `It reads the records of ${count(run.trials.length, 'trial')}. No agent runs, and nothing is written.`,
    async act({ signal, onProgress }) {
      const { role, check } = checkIn(yaml);
      const seen = new Set<Trial>();
      async function steps(trial: Trial): ReturnType<Run['steps']> {
        onProgress(seen.add(trial).size, run.trials.length);
        // Reading and checking never wait, so the server would answer nothing until they were over.
        await setImmediate();
        return run.steps(trial);
      }
      return resultOf(run, await tryCheck({ ...run, steps }, check, { role, signal }));
    },
  };
}

function checkIn(yaml: string): { role: CheckResult['role']; check: unknown } {
  let written: unknown;
  try {
    written = parse(yaml, { logLevel: 'error' });
  } catch (error) {
    throw new InputError(`this is not YAML: ${messageOf(error)}`);
  }
  const [[role, checks] = [], another] = isObject(written) ? Object.entries(written) : [];
  if ((role !== 'never' && role !== 'expect') || another || !Array.isArray(checks) || checks.length !== 1)
    throw new InputError('write "never:" or "expect:", with a list of one check under it.');
  return { role, check: checks[0] };
}

function resultOf({ trials }: Run, results: Awaited<ReturnType<typeof tryCheck>>): ActionResult {
  const hit = new Set(results.flatMap(({ trial, result }) => (result.outcome === 'failed' ? trial : [])));
  const ungraded = results.filter(({ result }) => !isGraded(result));
  const why = ungraded[0]?.result.found;
  if (ungraded.length === results.length)
    throw new InputError(`the check could not be applied to any trial: ${why}`);

  const caught = trials.filter(({ id }) => hit.has(id));
  const fresh = caught.filter(({ outcome }) => outcome === 'passed');
  const listed = [...fresh, ...caught.filter(({ outcome }) => outcome !== 'passed')].slice(0, MOST_LINKS);
  return {
    title: `It would catch ${figure(caught.length)} of ${count(results.length - ungraded.length, 'trial')}.`,
    details: [
      caught.length > 0 ? `${fresh.length > 0 ? figure(fresh.length) : 'None'} of them had passed.` : [],
      ungraded.length > 0 ? `It could not be applied to ${count(ungraded.length, 'more trial')}: ${why}` : [],
      listed.length < caught.length ? `Here are the first ${listed.length}.` : [],
    ].flat(),
    links: listed.map((trial) => ({
      text: `${trial.task} · ${trial.agent} · ${cellName(trial)} · repeat ${trial.repeat} · ${trial.outcome}`,
      trial: trial.id,
    })),
  };
}
