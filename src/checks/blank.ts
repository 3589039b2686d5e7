import type { Json } from '../core/json.ts';
import { type Placeholder, tokenize } from '../core/template.ts';
import { subschemasOf } from './json-schema.ts';

/** The keys of a check that say what to look for, or where. A blank in one makes it match everything or nothing. */
const patternKeys = [
  ...['contains', 'matches', 'count', 'atLeast', 'atMost'],
  ...['called', 'before', 'after', 'wrote', 'except'],
  ...['answer', 'file', 'redis', 's3', 'http'],
];

/** The first placeholder in a pattern of the check whose value is blank, with the key that it is under. */
export function blankIn(
  check: Readonly<Record<string, Json | undefined>>,
  valueFor: (placeholder: Placeholder) => Json | undefined,
): { key: string; written: string } | undefined {
  const patterns = [
    ...patternKeys.flatMap((key) =>
      (key === 'except' ? [check[key]].flat() : [check[key]]).map((text) => ({ key, text })),
    ),
    ...subschemasOf(check.schema).map(({ pattern }) => ({ key: 'schema', text: pattern })),
  ];
  for (const { key, text } of patterns) {
    for (const token of typeof text === 'string' ? tokenize(text) : []) {
      if (token.type === 'text' || !isBlank(valueFor(token))) continue;
      return { key, written: token.type === 'variable' ? `{{${token.name}}}` : `\${${token.name}}` };
    }
  }
  return undefined;
}

function isBlank(value: Json | undefined): boolean {
  if (typeof value === 'string') return value.trim() === '';
  return value === null || (typeof value === 'object' && Object.keys(value).length === 0);
}
