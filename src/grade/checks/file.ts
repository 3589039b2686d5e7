import { join, relative, resolve } from 'node:path';
import { z } from 'zod';
import { isWithin } from '../../core/paths.ts';
import type { Step } from '../../core/step.ts';
import { expand } from '../../core/template.ts';
import { defineCheck } from './check.ts';
import { readsOriginal } from './original-files.ts';
import { passesOnNone, soughtTarget } from './sought.ts';
import { refusePattern } from './target-pattern.ts';

export const file = defineCheck({
  subject: 'file',
  options: {
    file: z
      .string()
      .min(1)
      .describe('Subject: the text of this file in ${trial.dir}. With no matcher, it must exist.'),
  },
  agentMade: true,
  expects: 'exists',
  problems: ({ file }) =>
    /^(~|\$HOME|\$TMPDIR)\//.test(file)
      ? [
          {
            path: ['file'],
            message: 'is read from ${trial.dir}, and no shell fills it in. Have the agent write there.',
          },
        ]
      : [],
  reads: () => [],
  async observe({ file }, evidence, question) {
    const { dir, specDir, scope, files, confined, inContainer, steps } = evidence;
    const given = resolve(dir, expand(file, scope));
    // What is written to a trial's copy of the spec's folder is brought to its own folder.
    const brought = join(dir, relative(specDir, given));
    const path =
      !confined &&
      !inContainer &&
      isWithin(given, specDir) &&
      !isWithin(given, dir) &&
      (await files.read(brought))
        ? brought
        : given;
    const inTrial = (other: string): boolean => isWithin(other, dir);
    const caveats = inTrial(path) || inContainer ? [] : readsOriginal([file], evidence);
    if (confined && !inContainer && !inTrial(path) && caveats.length === 0) {
      throw new Error(
        `a sandboxed agent's writes outside \${trial.dir} are private, so ${path} cannot show them. Have it write there.`,
      );
    }
    const entry = await files.read(path);
    const exists = entry !== undefined && entry.type !== 'broken-link';
    const sought = passesOnNone(question) ? soughtTarget('file', relative(dir, path), exists, steps) : [];
    if (!exists) {
      await refusePattern(
        { type: 'file', name: file, scope },
        question,
        async () => (await files.read(dir))?.list() ?? [],
      );
      // A rule against a file that lacks a text, or that is empty, is also broken by deleting the file.
      const readsText = ['matches', 'equals'].includes(question.matcher?.name ?? '');
      const isEmptied = question.role === 'never' && readsText && wasThereAtFirst(relative(dir, path), steps);
      return {
        value: isEmptied ? '' : undefined,
        holds: false,
        sought,
        caveats,
        found: `no such file${inTrial(path) ? ' in ${trial.dir}' : ''}`,
      };
    }
    // Such a link could lead to the expected answer, which we can read and the agent cannot.
    if (entry.leadsOutside)
      return { value: undefined, holds: true, unsure: true, found: 'a link that leads out of ${trial.dir}' };
    if (entry.type !== 'file')
      return { value: undefined, holds: true, sought, caveats, found: 'something that is not a file' };
    return { value: (await entry.content()).toString(), holds: true, sought, caveats };
  },
});

function wasThereAtFirst(name: string, steps: readonly Step[]): boolean {
  const first = steps
    .flatMap(({ changes }) => changes ?? [])
    .find(({ type, target }) => type === 'file' && target === name);
  return first?.type === 'file' && first.before !== null;
}
