import { readdirSync, statSync } from 'node:fs';
import { basename, extname, join } from 'node:path';
import { z } from 'zod';
import { digest } from '../core/digest.ts';
import { suggest } from '../core/errors.ts';
import { mapValues } from '../core/json.ts';
import { placeholdersIn } from '../core/template.ts';
import { readDocument } from './files/document.ts';
import type { Mistakes } from './mistakes.ts';
import { parse } from './parse.ts';
import type { Kinds } from './plugin.ts';
import { type ParsedSpec, taskSchema } from './schema.ts';
import type { Layer, WrittenTask } from './spec.ts';
import { besideSpec } from './spec-file.ts';
import { type Under, underSchema, whyNotUnder } from './under.ts';

/** One file's task, and the spec's task that it builds on. */
export interface Regression {
  own: Layer;
  like: WrittenTask | undefined;
  under: Under | undefined;
}

/** Where a spec's promoted tasks are kept: `seatrial.regressions` for `seatrial.yaml`. */
export function regressionsDir(specFile: string): string {
  return besideSpec({ file: specFile, dir: '.' }, 'regressions');
}

/** Reads the folder's tasks, one to a file, in the order of their names. */
export async function readRegressions(
  dir: string,
  tasks: readonly WrittenTask[],
  { spec, kinds, mistakes }: { spec: ParsedSpec; kinds: Kinds; mistakes: Mistakes },
): Promise<Regression[]> {
  const files = regressionFiles(dir);
  if (files.length === 0) return [];
  const schema = taskSchema(kinds).extend({
    like: z
      .union([z.string().min(1), z.number()])
      .transform(String)
      .optional(),
    fingerprint: z.string().optional(),
    under: underSchema.optional(),
  });
  const ids = tasks.map(({ task }) => task.id);
  const found: Regression[] = [];
  for (const name of files) {
    const { value, placeOf } = await readDocument(join(dir, name));
    const parsed = parse(schema, value, { placeOf }, mistakes, 'this regression task');
    if (!parsed) continue;
    const { like: wanted, fingerprint, under, id = basename(name, extname(name)), ...keys } = parsed;
    const like = originalAmong(tasks, wanted, fingerprint);
    const pin = keys.pin ?? like?.task.pin ?? [];
    const problem = under && whyNotUnder(under, { ...like?.task, ...keys, pin }, spec);
    if (fingerprint !== undefined && !like) {
      mistakes.add(
        placeOf(['fingerprint']),
        `the task that was "${wanted}" has changed or gone, and it had no id to find it by. Give it an "id", put that under "like", and delete "fingerprint".`,
      );
    } else if (wanted !== undefined && !like) {
      mistakes.add(
        placeOf(['like']),
        `the spec has no task "${wanted}". ${suggest(wanted, ids)} If that task is gone for good, delete this file.`,
      );
    } else if (problem) mistakes.add(placeOf(['under']), problem);
    else
      found.push({ own: { task: { ...keys, id, ...(!like?.task.pin && { pin }) }, placeOf }, like, under });
  }
  return found;
}

/** What a task asks. Undefined if it has an id of its own: any other is named by its place, which a new row changes. */
export function fingerprintOf({ id, input, vars }: Pick<Task, 'id' | 'input' | 'vars'>): string | undefined {
  if (!/^task-\d+$/.test(id)) return undefined;
  const values = placeholdersIn(input).map(({ name }) => (name === 'id' ? null : (vars[name] ?? null)));
  return `input-${digest([input, values]).slice(0, 12)}`;
}

function originalAmong(
  tasks: readonly WrittenTask[],
  id: string | undefined,
  fingerprint: string | undefined,
): WrittenTask | undefined {
  const named = tasks.find(({ task }) => task.id === id);
  if (fingerprint === undefined) return named;
  const alike = tasks.filter(({ task }) => fingerprintOf(task) === fingerprint);
  if (alike.length === 1) return alike[0];
  return named && (alike.includes(named) || !fingerprintOf(named.task)) ? named : undefined;
}

/** The names of the folder's task files, in order. None if there is no such folder. */
export function regressionFiles(dir: string): string[] {
  if (!statSync(dir, { throwIfNoEntry: false })?.isDirectory()) return [];
  return readdirSync(dir, { recursive: true, encoding: 'utf8' }).filter(isTaskFile).sort();
}

/** Editors and file managers leave hidden files of their own, such as `._a.yaml`. */
function isTaskFile(name: string): boolean {
  return /\.(ya?ml|json)$/i.test(name) && !basename(name).startsWith('.');
}

type Task = WrittenTask['task'];

/** Checks, tags, variables and fixtures add to those of the task that it is like. Any other key replaces. */
export function builtOn(like: Task, own: Task, { task: written }: Layer): Task {
  const given = Object.entries(own).filter(([key]) => key in written);
  return {
    ...like,
    ...Object.fromEntries(given),
    // `{{id}}` stays that of the original, whose fixtures and checks may use it.
    vars: {
      ...like.vars,
      ...mapValues(written.vars ?? {}, (_, name) => own.vars[name] as Task['vars'][string]),
    },
    tags: [...new Set([...like.tags, ...own.tags])],
    expect: [...like.expect, ...own.expect],
    never: [...like.never, ...own.never],
    fixtures: mapValues({ ...like.fixtures, ...own.fixtures }, (_, service) => [
      ...(like.fixtures[service] ?? []),
      ...(own.fixtures[service] ?? []),
    ]),
  };
}
