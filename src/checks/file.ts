import { readFile, stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { z } from 'zod';
import { expand } from '../core/template.ts';
import { defineCheck } from './check-kind.ts';

export const file = defineCheck({
  subject: 'file',
  options: { file: z.string().min(1).describe('The content of this file, from ${trial.dir}.') },
  agentMade: true,
  expects: 'exists',
  async observe({ file }, { dir, scope }) {
    const path = resolve(dir, expand(file, scope));
    const entry = await stat(path).catch(() => undefined);
    if (!entry) return { value: undefined, holds: false, found: 'no such file in ${trial.dir}' };
    if (!entry.isFile()) return { value: undefined, holds: true, found: 'something that is not a file' };
    return { value: await readFile(path, 'utf8'), holds: true };
  },
});
