import { join } from 'node:path';
import { InputError } from '../../core/errors.ts';
import { type Run, type RunHeader, sweepAt } from '../../core/run.ts';
import { some } from '../../core/text.ts';
import { readHeader, readRun } from '../../record/reader.ts';
import { RunWriter } from '../../record/writer.ts';
import { loadSpec } from '../../spec/load.ts';
import type { SpecInput } from '../../spec/schema.ts';
import type { LoadedSpec } from '../../spec/spec.ts';
import { type Overrides, parseOverrides } from '../plan/overrides.ts';
import { planOf } from '../plan/plan.ts';
import { changesSince, settingsOf } from './manifest.ts';
import { baselineOf, locateRun } from './open.ts';
import { changedFiles } from './project-files.ts';
import { type SweepOptions, sweep, withSweep } from './sweep.ts';

export interface ResumeOptions extends SweepOptions {
  /** The spec, if it has moved or was given as an object. It must say the same as when the run began. */
  spec?: string | SpecInput;
  /** For a spec given as an object: the folder that its paths start from. */
  dir?: string;
  /** Also run each errored trial again. A failed trial never is. */
  rerunErrored?: boolean;
}

/** Runs the trials that a run has yet to finish. `location` is its folder, its id, or `latest`. */
export async function resume(location: string, given: ResumeOptions = {}): Promise<Run> {
  parseOverrides({ concurrency: given.concurrency });
  const dir = locateRun(sweepAt(location));
  const header = await readHeader(dir);
  const { purpose } = header;
  if (purpose === 'probe')
    throw new InputError(`${dir} is a probe. Finish it with: seatrial probe --resume ${dir}`);
  if (purpose)
    throw new InputError(
      `${dir} was made by "seatrial ${purpose}", which cannot be resumed. Run that again.`,
    );
  const options = { ...given, baseline: given.baseline ?? (await baselineOf({ header, location: dir })) };
  const { loaded, overrides } = await specToResume(dir, header, options);
  const plan = planOf(loaded, overrides);

  return withSweep(loaded, { id: header.id, dir }, options, async (executor, invocation) => {
    const writer = RunWriter.reopen(dir);
    try {
      // Read under the lock, so that no other process can still be adding to it.
      const earlier = (await readRun(dir)).trials;
      const again = options.rerunErrored ? earlier.filter(({ outcome }) => outcome === 'errored') : [];
      return await sweep(
        { loaded, plan, header, dir, writer, earlier, again },
        executor,
        invocation,
        options,
      );
    } finally {
      writer.close();
    }
  });
}

/** Loads the spec of the run in `dir`, and refuses one that has changed since the run began. */
export async function specToResume(
  dir: string,
  { source }: RunHeader,
  options: Pick<ResumeOptions, 'spec' | 'dir' | 'queue'>,
): Promise<{ loaded: LoadedSpec; overrides: Overrides }> {
  if (source.type !== 'spec') throw new InputError(`${dir} was imported, so it has nothing to resume.`);
  const spec = options.spec ?? (source.file && join(dir, source.file));
  if (!spec)
    throw new InputError(
      `${dir} was not run from a spec file. Pass the same spec to resume(), or start a new run.`,
    );

  const overrides = parseOverrides(source.overrides);
  const loaded = await loadSpec(spec, options.dir, {
    keyless: options.queue !== undefined,
    solution: overrides.solution,
  });
  const settings = settingsOf(loaded);
  const changes = [
    // Not every run has a record of them.
    ...Object.keys(settings).filter((name) => (source.settings?.[name] ?? settings[name]) !== settings[name]),
    ...new Set([...changesSince(source, loaded), ...(await changedFiles(await readRun(dir), loaded))]),
  ];
  if (changes.length > 0) {
    throw new InputError(
      `${some(changes)} changed since ${dir} began, and one run cannot mix trials of two versions. Undo the change, or start a new run.`,
    );
  }
  return { loaded, overrides };
}
