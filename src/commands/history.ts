import { existsSync, statSync } from 'node:fs';
import { arrange } from '../analysis/measure/cells.ts';
import { groupBy } from '../analysis/measure/grouping.ts';
import { InputError, messageOf, suggest } from '../core/errors.ts';
import { isObject } from '../core/json.ts';
import type { Run, RunHeader } from '../core/run.ts';
import { count, some } from '../core/text.ts';
import { locateRun } from '../engine/run/open.ts';
import { runsUnder } from '../record/find.ts';
import { nearestProject, runsBeside } from '../record/home.ts';
import { trialsFile } from '../record/layout.ts';
import { writerOf } from '../record/lock.ts';
import { readHeader, readRun } from '../record/reader.ts';

export interface HistoryOptions {
  /** The name of the spec whose runs to take. Default: that of the latest run. */
  name?: string;
  /** Only the runs that were made on this branch. */
  branch?: string;
  /** How many of the latest runs to take. Default: 30. */
  last?: number;
}

interface Stored {
  dir: string;
  header: RunHeader;
}

/**
 * Opens the runs of one spec for `history`, from the oldest. A location is a run, or a folder with runs anywhere under
 * it. With none, it takes the nearest project's. Only what a run records of itself counts, and not its folder's name or date.
 */
export async function openHistory(
  locations: readonly string[] = [],
  { name, branch, last = 30 }: HistoryOptions = {},
): Promise<{ runs: Run[]; notes: string[]; warnings: string[] }> {
  const { folders, warnings } = foldersAt(locations);
  const leaveOut = (dir: string, error: unknown): [] => {
    warnings.push(`${dir} is left out: ${messageOf(error)}`);
    return [];
  };
  const stored: Stored[] = [];
  for (const dir of folders) stored.push(...(await sweepIn(dir).catch((error) => leaveOut(dir, error))));
  const all = withoutCopies(stored).sort(
    (a, b) => Date.parse(b.header.createdAt) - Date.parse(a.header.createdAt),
  );
  const { chosen, notes } = choose(all, name, branch);

  const runs: Run[] = [];
  for (const [at, { dir }] of chosen.entries()) {
    if (runs.length === last) {
      notes.push(`It leaves out ${count(chosen.length - at, 'earlier run')}. Raise --last for more.`);
      break;
    }
    if (writerOf(dir) !== null) notes.push(`${dir} is left out, since it is still running.`);
    else runs.unshift(...(await wholeRun(dir).catch((error) => leaveOut(dir, error))));
  }
  if (runs.length === 0) {
    const place = locations.length > 0 ? some([...locations]) : '.seatrial/ here or above';
    const next = 'Start one with "seatrial run", or name a folder that holds runs.';
    throw new InputError([`found no finished run in ${place}.`, ...warnings, next].join(' '));
  }
  return { runs, notes, warnings };
}

function foldersAt(locations: readonly string[]): { folders: string[]; warnings: string[] } {
  if (locations.length === 0) return { folders: runsBeside(nearestProject()), warnings: [] };
  const found = locations.map((location) => {
    if (!existsSync(location)) return { runs: [locateRun(location)], archives: [] };
    const under = runsUnder(location);
    if (under.runs.length + under.archives.length > 0) return under;
    throw new InputError(
      `there is no run in ${location}. Name a folder that holds runs, or first save another tool's results with "seatrial import".`,
    );
  });
  const archives = found.flatMap((each) => each.archives);
  return {
    folders: found.flatMap(({ runs }) => runs),
    warnings:
      archives.length > 0 ? [`Archives are not read. If ${some(archives)} holds a run, unpack it.`] : [],
  };
}

/** Empty for a probe, a replay or collected traces. */
async function sweepIn(dir: string): Promise<Stored[]> {
  const header = await readHeader(dir);
  if (Number.isNaN(Date.parse(header.createdAt)))
    throw new InputError('its run.json does not say when it began.');
  return header.purpose || header.design.collecting !== undefined ? [] : [{ dir, header }];
}

async function wholeRun(dir: string): Promise<Run[]> {
  const run = await readRun(dir);
  // This refuses a run whose trials do not match its plan.
  arrange(run);
  return [run];
}

/** A run that was kept twice would count twice. Of its copies, the one that got furthest stays. */
function withoutCopies(stored: readonly Stored[]): Stored[] {
  const size = ({ dir }: Stored): number => statSync(trialsFile(dir), { throwIfNoEntry: false })?.size ?? 0;
  return [...groupBy(stored, ({ header }) => `${header.id} ${header.createdAt}`).values()].map((copies) =>
    copies.reduce((best, copy) => (size(copy) > size(best) ? copy : best)),
  );
}

function choose(
  all: readonly Stored[],
  name?: string,
  branch?: string,
): { chosen: Stored[]; notes: string[] } {
  const branchesOf = (runs: readonly Stored[]): string[] => [
    ...new Set(runs.flatMap(({ header }) => header.commit?.branch ?? [])),
  ];
  const onBranch = all.filter(({ header }) => branch === undefined || header.commit?.branch === branch);
  if (branch !== undefined && all.length > 0 && onBranch.length === 0)
    throw new InputError(`no run records the branch "${branch}". ${suggest(branch, branchesOf(all))}`);
  const byName = groupBy(onBranch, ({ header }) => header.name);
  const names = [...byName.keys()];
  if (name !== undefined && names.length > 0 && !byName.has(name))
    throw new InputError(`no run is called "${name}". ${suggest(name, names)}`);
  const named = byName.get(name ?? names[0] ?? '') ?? [];
  // The tasks that such a run skipped would look as if they had been removed, and take their failures with them.
  const chosen = named.every(isNarrowed) ? named : named.filter((run) => !isNarrowed(run));
  const branches = branchesOf(chosen);
  const notes = [
    name === undefined && names.length > 1
      ? `It leaves out the runs of ${some(names.slice(1))}. Choose one with --name.`
      : [],
    chosen.length < named.length
      ? `It leaves out ${count(named.length - chosen.length, 'run')} of only some tasks or agents.`
      : [],
    branches.length > 1 ? `The runs are of the branches ${some(branches)}. Choose one with --branch.` : [],
  ].flat();
  return { chosen, notes };
}

function isNarrowed({ header: { source } }: Stored): boolean {
  const overrides = source.type === 'spec' && source.overrides;
  return isObject(overrides) && ('task' in overrides || 'agent' in overrides);
}
