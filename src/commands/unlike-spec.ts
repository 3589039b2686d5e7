import { cellName } from '../analysis/measure/cells.ts';
import type { Json, JsonObject } from '../core/json.ts';
import type { Design, Run } from '../core/run.ts';
import { some } from '../core/text.ts';
import { designOf } from '../engine/plan/design.ts';
import { changesSince } from '../engine/run/manifest.ts';
import { changedFiles } from '../engine/run/project-files.ts';
import type { LoadedSpec } from '../spec/spec.ts';

/** Rules are judged afresh, and these other keys only shape the design, which is compared as it was run. */
const apartFromTrials = ['gate', 'accept', 'epsilon', 'lambda', 'trials', 'seed', '$schema', 'version'];

/** Each way in which a run did not test what this spec asks for, as a clause. */
export async function unlikeSpec(run: Run, loaded: LoadedSpec): Promise<string[]> {
  const { design, source } = run.header;
  if (source.type !== 'spec') return [];
  const wanted = designOf(loaded, design.seed === null ? {} : { seed: design.seed }).design;
  const parts = (of: Design): Record<string, string[]> => ({
    agent: of.agents,
    task: of.tasks.map(({ id }) => id),
    cell: of.cells.map((key) => `(${cellName(key)})`),
  });
  const [ran, asked] = [parts(design), parts(wanted)];
  const pinned = (of: Design): string[] => of.pinned?.map(({ id }) => id) ?? [];
  const beyond = (noun: string, one: string[] = [], other: string[] = []): string[] => {
    const known = new Set(other);
    return one.filter((name) => !known.has(name)).map((name) => `${noun} ${name}`);
  };
  const nouns = Object.keys(asked);
  const lacking = [
    ...nouns.flatMap((noun) => beyond(noun, asked[noun], ran[noun])),
    ...beyond('task', pinned(wanted), pinned(design)),
  ];
  const extra = nouns.flatMap((noun) => beyond(noun, ran[noun], asked[noun]));

  const tasksOf = (spec: JsonObject): JsonObject[] => spec.tasks as JsonObject[];
  const [before, now] = [source.spec, loaded.spec].map(
    (spec) => new Set(tasksOf(spec as JsonObject).map(({ id }) => id)),
  );
  const edited = changesSince(source, loaded, (spec) => ({
    ...Object.fromEntries(
      Object.entries(spec).filter(([key]) => ![...apartFromTrials, 'tasks'].includes(key)),
    ),
    ...Object.fromEntries(
      tasksOf(spec)
        .filter(({ id }) => before?.has(id) && now?.has(id))
        .map(({ trials: _, ...task }): [string, Json] => [`task ${task.id}`, task]),
    ),
  }));
  const changed = [...new Set([...edited, ...(await changedFiles(run, loaded, { editsOnly: true }))])];
  return [
    lacking.length > 0 ? `the run left out ${some(lacking)}` : [],
    extra.length > 0 ? `the run has ${some(extra)}, which the spec does not` : [],
    changed.length > 0 ? `${some(changed)} changed since the run` : [],
  ].flat();
}
