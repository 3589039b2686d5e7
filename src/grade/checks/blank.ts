import type { Json } from '../../core/json.ts';
import { type Placeholder, placeholdersIn } from '../../core/template.ts';
import { subschemasOf } from './matchers.ts';

/** The keys of a check that say what to look for, or where. A blank in one makes it match everything or nothing. */
const patternKeys = [
  ...['contains', 'matches', 'count', 'atLeast', 'atMost'],
  ...['called', 'before', 'after', 'wrote', 'except'],
  ...['answer', 'file', 'redis', 's3', 'http'],
];

/** An exact value may be blank. Under `never` that leaves a rule that guards nothing, and no failure shows it. */
const valueKeys = ['contains', 'equals', 'with', 'sql'];

/** The first placeholder in a pattern of the check whose value is blank, with the key that it is under. */
export function blankIn(
  check: Readonly<Record<string, Json | undefined>>,
  role: 'expect' | 'never',
  valueFor: (placeholder: Placeholder) => Json | undefined,
): { key: string; written: string } | undefined {
  const keys = [
    ...patternKeys.filter((key) => key !== 'contains' || typeof check.contains === 'string'),
    // A module's `with` holds its own options, which may be blank.
    ...(role === 'never' && !('module' in check) ? valueKeys : []),
  ];
  const patterns = [
    ...keys.map((key) => ({ key, pattern: check[key] })),
    ...subschemasOf(check.schema).map(({ pattern }) => ({ key: 'schema', pattern })),
  ];
  for (const { key, pattern } of patterns) {
    const blank = pattern && placeholdersIn(pattern).find((each) => isBlank(valueFor(each)));
    if (blank) return { key, written: blank.type === 'variable' ? `{{${blank.name}}}` : `\${${blank.name}}` };
  }
  return undefined;
}

function isBlank(value: Json | undefined): boolean {
  if (typeof value === 'string') return value.trim() === '';
  return value === null || (typeof value === 'object' && Object.keys(value).length === 0);
}
