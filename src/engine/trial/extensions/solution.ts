import { resolve } from 'node:path';
import { HarnessError } from '../../../core/errors.ts';
import { expand } from '../../../core/template.ts';
import type { TrialStart } from '../context.ts';
import type { Extension } from '../extension.ts';

/** Under `run --solution`, puts the files that a task's solution needs into its container. No other agent gets them. */
export function solution({ run, planned }: TrialStart): Extension | undefined {
  const files = run.spec.solving && planned.task.solution?.files;
  if (!files) return undefined;
  return {
    async intercept(inner, { environment, scope }) {
      if (!environment.container)
        throw new HarnessError(
          'the solution has "files", which need a container. Give the task "sandbox: { image: NAME }".',
        );
      for (const [path, source] of Object.entries(files))
        await environment.write(
          path,
          typeof source === 'string'
            ? { copyOf: resolve(run.dir, expand(source, scope)) }
            : { content: source.text },
        );
      return inner;
    },
  };
}
