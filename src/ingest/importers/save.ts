import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
} from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { unevenAgents } from '../../analysis/measure/cells.ts';
import type { Imported } from '../../core/command-results.ts';
import { codeOf, InputError, messageOf } from '../../core/errors.ts';
import { FORMAT, type RunHeader } from '../../core/run.ts';
import type { Step } from '../../core/step.ts';
import type { Trial } from '../../core/trial.ts';
import { defaultRunDir, markLatest, newRunId } from '../../record/home.ts';
import { headerFile, writeWhole } from '../../record/layout.ts';
import { RunWriter } from '../../record/writer.ts';
import { findResults } from './find.ts';
import { ImportPass } from './import-pass.ts';
import type { ReadOptions } from './importer.ts';

export interface ImportOptions extends ReadOptions {
  /** A new or empty folder. Default: a new one under `.seatrial/runs`, which becomes `latest`. */
  out?: string | undefined;
  signal?: AbortSignal;
  /** @internal Told of each trial once it is stored. */
  onTrial?(trial: Trial, steps: readonly Step[]): void;
}

/**
 * Writes other tools' results or traces as one run: all of it, or after an error, nothing.
 *
 * @example
 * const { run } = await importRun(['logs/'], { out: 'runs/main', threshold: 0.5 });
 */
export async function importRun(
  paths: readonly string[],
  { out, signal, onTrial, ...options }: ImportOptions = {},
): Promise<Imported> {
  if (paths.length === 0) throw new InputError('name at least one file or folder to import.');
  const id = newRunId(new Date());
  const location = out ?? defaultRunDir('.', id);
  const findings = await findResults(paths, options);
  const pass = new ImportPass(paths, findings, options);
  const trials = { passed: 0, failed: 0, errored: 0, unscored: 0 };
  const { name, design, notes, source } = await inDraftOf(location, async (draft) => {
    const writer = RunWriter.headless(draft);
    try {
      for await (const finished of pass.trials()) {
        signal?.throwIfAborted();
        writer.store(finished);
        onTrial?.(finished.trial, finished.steps);
        trials[finished.trial.outcome]++;
        if (finished.trial.unscored) trials.unscored++;
      }
    } finally {
      writer.close();
    }
    const header: RunHeader = { ...pass.header(), id };
    writeWhole(headerFile(draft), `${JSON.stringify(header, null, 2)}\n`);
    return header;
  });
  if (out === undefined) markLatest('.', location);
  return {
    format: FORMAT,
    run: { id, name, location, tasks: design.tasks.length },
    source: { format: source.type === 'import' ? source.format : source.type, files: findings.found.length },
    agents: design.agents,
    trials,
    notes: [...notes, ...unevenAgents(design)],
  };
}

/** Fills a hidden folder beside `dir`, which takes its place only if `fill` succeeds. */
async function inDraftOf<Result>(dir: string, fill: (draft: string) => Promise<Result>): Promise<Result> {
  const target = resolve(dir);
  if (existsSync(target) && !(statSync(target).isDirectory() && readdirSync(target).length === 0))
    throw new InputError(`${dir} is there already, and is not an empty folder. Choose another with --out.`);
  let [made, scratch]: (string | undefined)[] = [];
  try {
    made = mkdirSync(dirname(target), { recursive: true });
    scratch = mkdtempSync(join(dirname(target), `.${basename(target)}-`));
    const result = await fill(join(scratch, 'run'));
    renameSync(join(scratch, 'run'), target);
    made = undefined;
    return result;
  } catch (error) {
    if (!codeOf(error) || error instanceof DOMException) throw error;
    throw new InputError(
      `cannot write a run to ${dir} (${messageOf(error)}). Choose another folder with --out.`,
    );
  } finally {
    if (scratch) rmSync(scratch, { recursive: true, force: true });
    // Only while empty, since another import may have put its run there.
    for (
      let up = dirname(target);
      made && up.startsWith(made) && readdirSync(up).length === 0;
      up = dirname(up)
    )
      rmdirSync(up);
  }
}
