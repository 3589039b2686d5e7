import { setImmediate } from 'node:timers/promises';
import { parse } from 'yaml';
import { cellName, isGraded } from '../../analysis/measure/cells.ts';
import { InputError, messageOf } from '../../core/errors.ts';
import { isObject } from '../../core/json.ts';
import type { Run } from '../../core/run.ts';
import { count, figure } from '../../core/text.ts';
import type { CheckResult, Trial } from '../../core/trial.ts';
import { tryCheck } from '../recheck/recheck.ts';
import type { Action, ActionResult } from './actions.ts';

const MOST_LINKS = 200;

/** Tries a drafted check on every trial of a run, from the record. */
export function checking(run: Run, yaml: string): Action {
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
  const untold = results.filter(({ result }) => !isGraded(result));
  const why = untold[0]?.result.found;
  if (untold.length === results.length)
    throw new InputError(`the check could not be applied to any trial: ${why}`);

  const caught = trials.filter(({ id }) => hit.has(id));
  const fresh = caught.filter(({ outcome }) => outcome === 'passed');
  const listed = [...fresh, ...caught.filter(({ outcome }) => outcome !== 'passed')].slice(0, MOST_LINKS);
  return {
    title: `It would catch ${figure(caught.length)} of ${count(results.length - untold.length, 'trial')}.`,
    details: [
      caught.length > 0 ? `${fresh.length > 0 ? figure(fresh.length) : 'None'} of them had passed.` : [],
      untold.length > 0 ? `It could not be applied to ${count(untold.length, 'more trial')}: ${why}` : [],
      listed.length < caught.length ? `Here are the first ${listed.length}.` : [],
    ].flat(),
    links: listed.map((trial) => ({
      text: `${trial.task} · ${trial.agent} · ${cellName(trial)} · repeat ${trial.repeat} · ${trial.outcome}`,
      trial: trial.id,
    })),
  };
}
