import { createReadStream, existsSync, statSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { InputError, messageOf } from '../core/errors.ts';
import { isObject, parseOwnJson } from '../core/json.ts';
import { RUN_FORMAT, type Run, type RunHeader, type RunProbe, type Stop } from '../core/run.ts';
import type { Trial } from '../core/trial.ts';
import { endingFile, headerFile, isInside, probeDir, readInside, trialsFile } from './layout.ts';
import { readSteps } from './steps.ts';
import { latestOf, trialTable } from './trial-table.ts';
import { type StoredHeader, type StoredTrial, upgradeHeader, upgradeTrial } from './upgrade.ts';

export function isRunFolder(dir: string): boolean {
  return existsSync(headerFile(dir));
}

/** Told the share of the summaries' bytes that has been read, and the trials so far. */
export type OnRead = (share: number, trials: { values(): Iterable<Trial> }) => void;

/** Reads a run's header and summaries, which is safe while it is being written. Steps are read only when asked for. */
export async function readRun(dir: string, onRead?: OnRead): Promise<Run> {
  const header = await readHeader(dir);
  const trials = await readTrials(trialsFile(dir), header, onRead);
  const run = runIn(dir, withCollectedTasks(header, trials), { trials });
  return header.design.probes ? { ...run, probe: await readProbe(dir) } : run;
}

/** The probe of the sweep in `dir`, as far as it has got. */
export async function readProbe(dir: string): Promise<RunProbe> {
  const own = probeDir(dir);
  if (
    !isRunFolder(own) ||
    ![headerFile, trialsFile].every((file) => !existsSync(file(own)) || isInside(dir, file(own)))
  )
    return { ended: false };
  const header = await readHeader(own);
  const ending = existsSync(endingFile(own)) ? parseOwnJson(readInside(own, endingFile(own))) : undefined;
  const { stop } = (ending ?? {}) as { stop?: Stop };
  const run = runIn(own, header, { trials: await readTrials(trialsFile(own), header), stop });
  return { run, ended: isObject(ending) };
}

export function runIn(dir: string, header: RunHeader, outcome: Pick<Run, 'trials' | 'stop'>): Run {
  return {
    location: dir,
    header,
    ...outcome,
    async steps(trial) {
      try {
        return readSteps(dir, trial);
      } catch (error) {
        throw new InputError(
          `the steps of trial ${trial.id} are missing or damaged (${messageOf(error)}). Copy a run's whole folder.`,
        );
      }
    },
  };
}

export async function readHeader(dir: string): Promise<RunHeader> {
  const file = headerFile(dir);
  const header: unknown = parseOwnJson(await readFile(file, 'utf8'));
  if (isObject(header) && typeof header.format === 'number' && header.format > RUN_FORMAT) {
    throw new InputError(
      `this run is in format ${header.format}, from a later Seatrial. Upgrade to read it.`,
      { file },
    );
  }
  if (
    !isObject(header) ||
    !Number.isInteger(header.format) ||
    Number(header.format) < 1 ||
    !isObject(header.design)
  ) {
    throw new InputError(
      "this is not a run's header, or it is damaged. Restore it from a copy, or start a new run.",
      { file },
    );
  }
  return upgradeHeader(header as unknown as StoredHeader);
}

/** The latest attempt at each trial. Whatever follows the last newline was torn by a crash, and is dropped. */
async function readTrials(file: string, header: RunHeader, onRead?: OnRead): Promise<Trial[]> {
  if (!existsSync(file))
    throw new InputError("the run's trials are missing. Copy a run's whole folder.", { file });
  const attempts: Trial[] = [];
  let line = 0;
  let unfinished = '';
  const { size } = statSync(file);
  const kept = trialTable(size);
  const stream = createReadStream(file, { encoding: 'utf8', highWaterMark: 1 << 16 });
  for await (const chunk of stream) {
    const lines = (unfinished + chunk).split('\n');
    unfinished = lines.pop() ?? '';
    for (const text of lines) {
      line++;
      if (text.trim() === '') continue;
      const trial: unknown = parseOwnJson(text) ?? afterGap(text);
      if (trial === null && text.includes('\0')) continue;
      if (!isObject(trial) || typeof trial.id !== 'string' || typeof trial.outcome !== 'string') {
        throw new InputError(
          'this line is damaged. Delete it, and "seatrial run --resume" will run that trial again.',
          { file, line },
        );
      }
      attempts.push(kept(upgradeTrial(trial as unknown as StoredTrial, header)));
    }
    onRead?.(Math.min(1, stream.bytesRead / size), { values: () => latestOf(attempts) });
  }
  return latestOf(attempts);
}

/** A power cut leaves zeros where blocks never reached the disk. The trials in them are lost, and a resume runs them. */
function afterGap(line: string): unknown {
  const rest = parseOwnJson(line.slice(line.lastIndexOf('\0') + 1));
  return isObject(rest) ? rest : null;
}

/** A collected run has no plan: each trace that has come so far is a task with one trial. */
function withCollectedTasks(header: RunHeader, trials: readonly Trial[]): RunHeader {
  if (header.design.collecting === undefined) return header;
  const tasks = trials.map(({ task }) => ({ id: task, tags: [], trials: 1 }));
  return { ...header, design: { ...header.design, tasks } };
}
