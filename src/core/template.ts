import { HarnessError } from './errors.ts';
import { asText, type Json, mapStrings } from './json.ts';
import type { Values } from './trial.ts';

/** `{{name}}` is a task's variable; `${name}` refers to the trial's environment. */
export type Token = { type: 'text'; text: string } | Placeholder;
export type Placeholder = { type: 'variable' | 'reference'; name: string };

/** What placeholders stand for. */
export interface Scope {
  values: Values;
  references: Readonly<Record<string, string>>;
}

// `${{price}}` is a dollar sign and then a variable, so neither a reference nor its escape may open with `${{`.
const syntax = /\\(\{\{|\$\{(?!\{))|\{\{\s*([\p{L}\p{N}_][\p{L}\p{N}_ .-]*)\s*\}\}|\$\{([^{}]*)\}/gu;

export function tokenize(template: string): Token[] {
  if (!template.includes('{')) return template ? [{ type: 'text', text: template }] : [];
  const tokens: Token[] = [];
  let text = '';
  let from = 0;
  for (const { 0: whole, 1: escaped, 2: variable, 3: reference, index } of template.matchAll(syntax)) {
    text += template.slice(from, index) + (escaped ?? '');
    from = index + whole.length;
    if (escaped) continue;
    if (text) tokens.push({ type: 'text', text });
    text = '';
    tokens.push({ type: variable ? 'variable' : 'reference', name: (variable ?? reference ?? '').trim() });
  }
  text += template.slice(from);
  return text ? [...tokens, { type: 'text', text }] : tokens;
}

/** Text as a template that gives it back. */
export function literal(text: string): string {
  return text.replace(/\{\{|\$\{(?!\{)/g, '\\$&');
}

/** Every placeholder in the strings of a value, at any depth. */
export function placeholdersIn(value: Json): Placeholder[] {
  if (typeof value === 'string') return tokenize(value).filter((token) => token.type !== 'text');
  return typeof value === 'object' && value ? Object.values(value).flatMap(placeholdersIn) : [];
}

export function lookUp({ type, name }: Placeholder, scope: Scope): Json {
  if (type === 'reference' && name.startsWith('env.')) return process.env[name.slice('env.'.length)] ?? '';
  const known = type === 'variable' ? scope.values : scope.references;
  const value = Object.hasOwn(known, name) ? known[name] : undefined;
  if (value === undefined) throw new HarnessError(`the ${type} "${name}" has no value here`);
  return value;
}

/** Fills in a template in one pass, so no value is ever read as a template itself. */
export function expand(template: string, scope: Scope, quote = (value: string): string => value): string {
  if (!template.includes('{')) return template;
  return tokenize(template)
    .map((token) => (token.type === 'text' ? token.text : quote(asText(lookUp(token, scope)))))
    .join('');
}

/** A template with a plain letter for each placeholder, so that its own text can be examined before a run. */
export function withStandIns(template: string): string {
  return tokenize(template)
    .map((token) => (token.type === 'text' ? token.text : 'x'))
    .join('');
}

/** Expands every string in a value. A variable that stands alone keeps its type. */
export function expandJson(value: Json, scope: Scope): Json {
  return mapStrings(value, (template) => {
    if (!template.includes('{')) return template;
    const [first, second] = tokenize(template);
    return first?.type === 'variable' && !second ? lookUp(first, scope) : expand(template, scope);
  });
}

export function extended({ values, references }: Scope, more: Scope['references']): Scope {
  return { values, references: Object.assign({}, references, more) };
}
