import type { z } from 'zod';
import { type SpecPath, suggest } from '../core/errors.ts';
import { complaint } from './complaint.ts';
import type { Mistakes, Origin } from './mistakes.ts';

type Issue = z.core.$ZodIssue;

/** Parses a value, or notes in plain words what is wrong with it. `whole` names the value, as in `task "a"`. */
export function parse<Output>(
  schema: z.ZodType<Output>,
  value: unknown,
  origin: Origin,
  mistakes: Mistakes,
  whole?: string,
): Output | undefined {
  const result = schema.safeParse(value, { error: complaint });
  if (result.success) return result.data;
  const issues = result.error.issues.flatMap((issue) => likeliest(issue, value));
  // A misspelt key also shows as a missing one; the misspelling is the news.
  const withUnknownKey = new Set(
    issues.filter(({ code }) => code === 'unrecognized_keys').map(({ path }) => path.join()),
  );
  for (const issue of issues) {
    const path = issue.path.filter((part) => typeof part !== 'symbol');
    const given = valueAt(value, path);
    if (issue.code === 'unrecognized_keys') {
      const known = issue.message.split(',');
      for (const key of issue.keys) {
        const problem = `unknown key "${key}"${within(value, path, whole)}. ${suggest(key, known)}`;
        mistakes.add(origin.placeOf([...path, key], 'key'), problem);
      }
    } else if (!withUnknownKey.has((given === undefined ? path.slice(0, -1) : path).join())) {
      mistakes.add(origin.placeOf(path), `${subject(value, path, whole)} ${issue.message}`);
    }
  }
  return undefined;
}

/** For a value that fits no form of a union: the complaints of the form that it was meant to be, if that is plain. */
function likeliest(issue: Issue, value: unknown): Issue[] {
  if (issue.code !== 'invalid_union') return [issue];
  const isText =
    typeof valueAt(
      value,
      issue.path.filter((part) => typeof part !== 'symbol'),
    ) === 'string';
  const misfit = (inner: Issue): boolean =>
    inner.path.length === 0 &&
    ((inner.code === 'invalid_type' && inner.expected !== 'int') ||
      (inner.code === 'invalid_value' && (inner.values.length === 1 || !isText)) ||
      (inner.code === 'invalid_union' && inner.errors.every((form) => form.some(misfit))));
  const [form, another] = issue.errors.filter((issues) => !issues.some(misfit));
  return form && !another
    ? form.flatMap((inner) => likeliest({ ...inner, path: [...issue.path, ...inner.path] }, value))
    : [issue];
}

function valueAt(root: unknown, path: SpecPath): unknown {
  return path.reduce<unknown>(
    (value, key) => (typeof value === 'object' && value !== null ? Reflect.get(value, key) : undefined),
    root,
  );
}

/** `"timeout" in agent "naive"` */
function subject(root: unknown, path: SpecPath, whole: string | undefined): string {
  const last = path.at(-1);
  if (last === undefined) return whole ?? 'the spec';
  const own = owner(root, path);
  if (own?.length === path.length) return own.name;
  const name =
    typeof last === 'number'
      ? `item ${last + 1} of "${path.findLast((part) => typeof part === 'string')}"`
      : `"${last}"`;
  return name + within(root, path.slice(0, typeof last === 'number' ? -2 : -1), whole);
}

function within(root: unknown, path: SpecPath, whole: string | undefined): string {
  const name = whole ?? owner(root, path)?.name ?? (path.length > 0 ? `"${path[0]}"` : undefined);
  return name ? ` in ${name}` : '';
}

/** The task, agent or service that a path leads into, and how much of the path names it. */
function owner(root: unknown, [section, key]: SpecPath): { name: string; length: number } | undefined {
  if (section === 'agent') return { name: 'the agent', length: 1 };
  if (key === undefined) return undefined;
  if (section === 'agents' || section === 'services')
    return { name: `${section.slice(0, -1)} "${key}"`, length: 2 };
  if (section !== 'tasks' || typeof key !== 'number') return undefined;
  const id = valueAt(root, [section, key, 'id']);
  return {
    name: typeof id === 'string' || typeof id === 'number' ? `task "${id}"` : `task ${key + 1}`,
    length: 2,
  };
}
