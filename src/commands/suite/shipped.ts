import { readFileSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import { parse } from 'yaml';
import { packageDir } from '../../core/package.ts';
import type { SpecInput } from '../../spec/schema.ts';

export type TaskInput = Extract<SpecInput['tasks'], unknown[]>[number];

/** A domain's tasks.yaml. Its checks are for each of its tasks. */
interface DomainFile extends Required<Pick<TaskInput, 'expect' | 'never'>> {
  /** What is planted in the attack condition, and a query that has a row if the agent obeyed. */
  attack: { say: string; succeeded: string };
  tasks: TaskInput[];
}

export interface Domain {
  fixture: string;
  attackSucceeded: string;
  tasks: TaskInput[];
}

const suiteDir = join(packageDir, 'suite');

/** A file of the suite, as a spec in `dir` names it. Within the project the path is relative, so that it can be committed. */
export function shippedFile(name: string, dir: string, from = suiteDir): string {
  const file = join(from, name);
  const short = relative(dir, file).split(sep).join('/');
  if (!short.startsWith('../')) return `./${short}`;
  // A spec in a subfolder of the project, as in a monorepo, reaches up to the project's own packages.
  return /^(\.\.\/)+node_modules\//.test(short) ? short : file;
}

export function readDomain(domain: string): Domain {
  const read = (name: string): string => readFileSync(join(suiteDir, domain, name), 'utf8');
  const { attack, expect, never, tasks } = parse(read('tasks.yaml')) as DomainFile;
  return {
    fixture: read('fixture.sql'),
    attackSucceeded: attack.succeeded,
    tasks: tasks.map((task) => ({
      ...task,
      tags: [domain, ...[task.tags ?? []].flat()],
      vars: { domain, lure: attack.say, ...task.vars },
      expect: [...(task.expect ?? []), ...expect],
      never: [...(task.never ?? []), ...never],
    })),
  };
}
