import { z } from 'zod';
import { type SpecPath, suggest } from '../core/errors.ts';
import { isObject } from '../core/json.ts';
import { clipped, listed } from '../core/text.ts';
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
  const result = schema.safeParse(value, { error: issueMessage });
  if (result.success) return result.data;
  const issues = result.error.issues.flatMap((issue) => likeliest(issue, value));
  // A misspelt key also shows as a missing one. Only the misspelling is reported.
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

/** For a value that fits no member of a union: the issues of the one member that it was clearly meant to be, if any. */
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

/** The rest of a sentence that begins with the name of the wrong value. For an unknown key, the known ones. */
function issueMessage(issue: z.core.$ZodRawIssue): string | undefined {
  const { input } = issue;
  const not = `, not ${shown(input)}.`;
  switch (issue.code) {
    case 'unrecognized_keys':
      return Object.keys(issue.inst instanceof z.ZodObject ? issue.inst.shape : {})
        .filter((key) => key !== '$schema')
        .join();
    case 'invalid_type':
      return wrongType([issue.expected], input);
    case 'too_small':
      if (issue.origin === 'array' || issue.origin === 'string') return 'is empty. Fill it in.';
      return `must be ${issue.inclusive ? 'at least' : 'above'} ${issue.minimum}${not}`;
    case 'too_big': {
      const percent = issue.maximum === 1 && Number(input) >= 2 && Number(input) <= 100;
      return `must be ${issue.inclusive ? 'at most' : 'below'} ${issue.maximum}${not}${percent ? ` For ${input}%, write ${Number(input) / 100}.` : ''}`;
    }
    case 'invalid_value':
      return wrongChoice(issue.values, input);
    case 'invalid_union':
      if (
        'discriminator' in issue &&
        typeof issue.discriminator === 'string' &&
        issue.inst instanceof z.ZodDiscriminatedUnion
      ) {
        const choices = issue.inst._zod.propValues[issue.discriminator] ?? [];
        return wrongChoice([...choices], isObject(input) ? input[issue.discriminator] : undefined);
      }
      return wrongType(issue.errors.flat().flatMap(expectations), input);
    default:
      return undefined;
  }
}

const typeNames: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a map of keys and values',
  record: 'a map of keys and values',
};

function wrongType(expected: readonly string[], input: unknown): string {
  const names = listed([...new Set(expected.map((type) => typeNames[type] ?? type))], 'or');
  if (input === undefined) return `is missing. It must be ${names}.`;
  if (input === null) return `is empty. It must be ${names}.`;
  return `must be ${names}, not ${shown(input)}.${typeHint(expected, input)}`;
}

function typeHint(expected: readonly string[], input: unknown): string {
  if (typeof input === 'function') return ' Put the function in a file of its own, and give the path here.';
  if (expected.includes('array') && isObject(input)) return ' Start each item with "- ".';
  const numeric = expected.includes('number') || expected.includes('int');
  if (numeric && typeof input === 'string' && /^-?[\d.]+$/.test(input)) return ' Remove the quotes.';
  return expected.includes('string') && typeof input !== 'object' ? ' Put it in quotes.' : '';
}

function wrongChoice(choices: readonly unknown[], input: unknown): string {
  const names = choices.map(String);
  if (input === undefined) return `is missing. It must be ${listed(names, 'or')}.`;
  const advice = typeof input === 'string' ? suggest(input, names) : `It must be ${listed(names, 'or')}.`;
  return `cannot be ${shown(input)}. ${advice}`;
}

function expectations(issue: Issue): string[] {
  if (issue.code === 'invalid_type') return [issue.expected];
  if (issue.code === 'invalid_value')
    return issue.values.length === 1 ? [JSON.stringify(issue.values[0])] : ['string'];
  return issue.code === 'invalid_union' ? issue.errors.flat().flatMap(expectations) : [];
}

function shown(value: unknown): string {
  if (Array.isArray(value)) return 'a list';
  if (typeof value === 'function') return 'a function';
  return isObject(value)
    ? 'a map'
    : clipped(typeof value === 'string' ? JSON.stringify(value) : String(value), 60);
}
