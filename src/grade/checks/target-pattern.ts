import type { Change } from '../../core/change.ts';
import { fitsGlob, type Glob, globOf } from '../../core/glob.ts';
import { asText } from '../../core/json.ts';
import { lookUp, type Scope, tokenize } from '../../core/template.ts';
import type { Question } from './check.ts';

type Matches = (change: Pick<Change, 'type' | 'target'>) => boolean;

/** As in a shell, `{js,ts}` and `[jt]` are choices. They also stand for themselves, as in the file `[id].tsx`. */
export function targetPattern(template: string, scope: Scope): Matches {
  const readings = [
    onePattern(template, scope, globOf),
    ...(/[{[]/.test(template) ? choicesIn(template) : []).map((each) => onePattern(each, scope, withClasses)),
  ];
  return (change) => readings.some((matches) => matches(change));
}

function choicesIn(template: string): string[] {
  const [, before, choices, after] = /^(.*?)(?<![{$\\])\{([^{}]*,[^{}]*)\}(.*)$/s.exec(template) ?? [];
  return (
    choices?.split(',').flatMap((choice) => choicesIn(`${before}${choice.trim()}${after}`)) ?? [template]
  );
}

function withClasses(pattern: string): Glob {
  return pattern
    .split(/(\[(?:0-9|1-9|a-z|a-f|A-Z|A-F|\w)+\])/)
    .flatMap((part, index): Glob => (index % 2 ? [new RegExp(part)] : globOf(part)));
}

/**
 * A variable's value stands for itself. A table matches in any case, and a folder stands for all that is in it.
 * As in a glob, two stars and a slash may stand for no folder.
 */
function onePattern(template: string, scope: Scope, read: (text: string) => Glob): Matches {
  const tokens = tokenize(template.replace(/^(\.|\$\{(trial\.dir|[\w-]+\.bucket)\}|s3:\/\/[^/]+)\//, ''));
  const globWith = (tidy: (text: string, isFirst: boolean, isLast: boolean) => string): Glob =>
    tokens.flatMap((token, at): Glob => {
      const written = token.type === 'text' ? token.text : asText(lookUp(token, scope));
      const text = tidy(written, at === 0, at === tokens.length - 1);
      if (token.type !== 'text') return [text];
      return text
        .split('**/')
        .flatMap((part, index): Glob => (index ? [{ any: 'folders' }, ...read(part)] : read(part)));
    });
  const tables = [
    globWith((text) => text.toLowerCase()),
    globWith((text, isFirst) => asRecorded(text.toLowerCase(), isFirst)),
  ];
  // A key's prefix, such as `user:`, is Redis's folder.
  const key: Glob = [...globWith((text) => text), ...(template.endsWith(':') ? globOf('*') : [])];
  const path = globWith((text, _, isLast) => (isLast ? text.replace(/\/$/, '') : text));
  const folder: Glob = [...path, '/', { any: 'text' }];
  return ({ type, target }) => {
    if (type === 'key') return fitsGlob(key, target);
    if (type === 'file' || type === 'object') return fitsGlob(path, target) || fitsGlob(folder, target);
    return tables.some((table) => fitsGlob(table, target.toLowerCase()));
  };
}

/** A change names a table without quotes, and without the schema that a name has by default in SQLite or PostgreSQL. */
function asRecorded(table: string, isFirst: boolean): string {
  return table.replace(/["`[\]]/g, '').replace(isFirst ? /^(main|public)\./ : '', '');
}

/**
 * For a file or a key that is absent. If its name has a `*`, and as a pattern would fit one that is `present`, the
 * check must not pass on that absence.
 */
export async function refusePattern(
  { type, name, scope }: { type: 'file' | 'key'; name: string; scope: Scope },
  { role, matcher }: Question,
  present: () => Promise<string[]>,
): Promise<void> {
  const wantsNone = matcher?.name === 'exists' && matcher.operand === false;
  if (!name.includes('*') || (role === 'never') === wantsNone) return;
  const fits = targetPattern(name, scope);
  const meant = (await present()).find((target) => fits({ type, target }));
  if (meant !== undefined)
    throw new Error(
      `there is a ${type} "${meant}", but this check takes one name, in which "*" stands for itself. For a pattern, use "wrote".`,
    );
}
