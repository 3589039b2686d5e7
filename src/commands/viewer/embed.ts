import { InputError } from '../../core/errors.ts';
import type { Run } from '../../core/run.ts';
import type { Step } from '../../core/step.ts';
import type { Trial } from '../../core/trial.ts';
import type { ProbeReport } from '../../present/data/probe.ts';
import type { Report } from '../../present/data/report.ts';
import { type Embedded, fileLimits, mostWanted } from '../../present/view/packed.ts';
import { entryOf, suiteFor } from '../../present/view/runs.ts';
import { type ShownState, shownState, type TrialView, trialView } from '../../present/view/trial.ts';
import { readState } from '../../record/bodies.ts';
import { type Production, production } from '../production/production.ts';
import { trialSources } from './trial-sources.ts';

/**
 * Reads the steps that `renderHtml` is to embed: failures and their passing partners first, up to its limits.
 *
 * @example
 * const html = renderHtml(await withSteps([{ run, report: report(run) }]));
 */
export async function withSteps<Each extends { run: Run; report: Report | ProbeReport }>(
  runs: readonly Each[],
): Promise<Each[]> {
  const room = (fileLimits.megabytes * 1e6) / runs.length;
  const latestFirst = runs.map(({ run }, i) => entryOf(`${i}`, run)).reverse();
  return Promise.all(
    runs.map(async (each, i) => {
      const earlier = runs
        .slice(0, i)
        .map(({ run }) => run.location)
        .reverse();
      const suite = runs[Number(suiteFor(entryOf('', each.run), latestFirst)?.key)]?.run;
      const besideSuite = suite && setBeside(each.run, suite);
      const wanted = mostWanted(each.run, each.report, Object.values(besideSuite ?? {}).flatMap(examplesIn));
      const [probe, probed] = [each.run.probe?.run, 'probe' in each.report ? each.report.probe : null];
      const probeRoom = probe && probed ? room / 4 : 0;
      const ofProbe = probe && probed ? await embed(probe, mostWanted(probe, probed), probeRoom) : undefined;
      return {
        ...each,
        embedded: { ...(await embed(each.run, wanted, room - probeRoom, earlier)), besideSuite, ofProbe },
      };
    }),
  );
}

function setBeside(traces: Run, suite: Run): Record<string, Production | string> {
  const besideAgent = (agent: string): Production | string => {
    try {
      return production(traces, suite, { agent });
    } catch (error) {
      if (error instanceof InputError) return error.message;
      throw error;
    }
  };
  return Object.fromEntries(suite.header.design.agents.map((agent) => [agent, besideAgent(agent)]));
}

/** The traces that the page links to before the reader asks for more. */
function examplesIn(found: Production | string): string[] {
  if (typeof found === 'string') return [];
  const { tools, sequences, inputs } = found.staleness;
  const gaps = [tools ?? [], sequences ?? [], inputs ?? []].flat().slice(0, 8);
  return [found.alarm?.drop ?? [], gaps].flat().map(({ example }) => example);
}

async function embed(
  whole: Run,
  wanted: readonly Trial[],
  bytes: number,
  earlier: readonly string[] = [],
): Promise<Embedded> {
  const run = await withStepsPreloaded(whole, wanted);
  const sources = trialSources(run, earlier);
  const views = new Map<string, TrialView>();
  const states = new Map<string, ShownState>();
  let room = bytes;
  const fits = (value: unknown): boolean => {
    const size = Buffer.byteLength(JSON.stringify(value));
    if (size > room) return false;
    room -= size;
    return true;
  };

  async function add(trial: Trial | undefined): Promise<void> {
    if (!trial || views.has(trial.id) || views.size >= fileLimits.trials) return;
    const view = await trialView(run, trial, sources);
    if (!fits(view)) return;
    views.set(trial.id, view);
    const partner = view.partner?.elsewhere ? null : view.partner;
    if (partner) await add(run.trials.find(({ id }) => id === partner.id));
    if (partner && !views.has(partner.id)) view.partner = null;
    for (const hash of Object.values(trial.initialState ?? {})) {
      const state = states.has(hash) ? undefined : firstState(run, hash);
      if (state && fits(state)) states.set(hash, state);
    }
  }
  for (const trial of wanted) await add(trial);
  return { trials: [...views.values()], states: Object.fromEntries(states) };
}

/** Undefined if it is missing or damaged, which costs the page only its tables. */
export function firstState({ location }: Pick<Run, 'location'>, hash: string): ShownState | undefined {
  try {
    return shownState(readState(location, hash));
  } catch {
    return undefined;
  }
}

const MOST_HELD = 2000;

/**
 * The run, with the steps of these trials and of their tasks' passes read ahead. Another tool's file would otherwise
 * be read from its start for each of them.
 */
export async function withStepsPreloaded(run: Run, wanted: readonly Trial[]): Promise<Run> {
  if (!run.inOnePass) return run;
  const failing = new Set(wanted.filter(({ outcome }) => outcome === 'failed').map(({ task }) => task));
  const passes = run.trials.filter(({ outcome, task }) => outcome === 'passed' && failing.has(task));
  const ahead = [...wanted, ...passes].filter(({ resources }) => resources.steps).slice(0, MOST_HELD);
  const left = new Set(ahead.map(({ id }) => id));
  const held = new Map<string, Step[]>();
  for await (const { trial, steps } of left.size > 0 ? run.inOnePass() : []) {
    if (left.delete(trial.id)) held.set(trial.id, steps);
    if (left.size === 0) break;
  }
  return { ...run, steps: async (trial) => held.get(trial.id) ?? run.steps(trial) };
}
