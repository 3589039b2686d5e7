import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { z } from 'zod';
import type { Change, StepChange } from '../../core/change.ts';
import { describeChange } from '../../core/change.ts';
import type { Problem } from '../../core/errors.ts';
import { isObject } from '../../core/json.ts';
import { nearPath } from '../../core/near-name.ts';
import type { Sought } from '../../core/sought.ts';
import type { Step } from '../../core/step.ts';
import { expand } from '../../core/template.ts';
import { clipped, count } from '../../core/text.ts';
import { defineCheck, type Evidence } from './check.ts';
import type { Matcher } from './matchers.ts';
import { known, missed, passesOnNone, soughtTarget } from './sought.ts';
import { targetPattern } from './target-pattern.ts';

const pattern = z.string().trim().min(1);
const mostDescribed = 20;

type Found = StepChange & { step: number };

export const wrote = defineCheck({
  subject: 'wrote',
  options: {
    wrote: pattern.describe(
      'Subject: the changes, at any step, to this table, key or path. "*" stands for any text, "**/" for any folders, "{js,ts}" or "[jt]" for a choice, and a folder for all that is in it. With no matcher, there must be one.',
    ),
    except: z
      .union([pattern, z.array(pattern)])
      .optional()
      .describe('With "wrote": tables, keys or paths to leave out.'),
  },
  spansServices: true,
  reads: () => ['changes'],
  lists: true,
  expects: 'a change',
  describe: ({ wrote, except }) => `wrote ${wrote}${except ? ` except ${[except].flat().join(', ')}` : ''}`,
  problems: ({ wrote, except = [] }, matcher) =>
    [except].flat().some((other) => other === '*' || other === wrote)
      ? [{ path: ['except'], message: 'leaves out everything that "wrote" could match. Narrow it.' }]
      : changeProblems(matcher),

  observe({ wrote, except = [] }, evidence, question) {
    const { role, service } = question;
    const all = evidence.steps
      .flatMap(({ index, changes }) => (changes ?? []).map((change): Found => ({ step: index, ...change })))
      .filter((change) => change.service === (service ?? change.service));
    const wanted = targetPattern(wrote, evidence.scope);
    const spared = [except].flat().map((other) => targetPattern(other, evidence.scope));
    const found = all.filter((change) => wanted(change) && !spared.some((matches) => matches(change)));
    const sought = passesOnNone(question) ? soughtChange(wrote, all.some(wanted), service, evidence) : [];
    const unseen = evidence.unwatchedWrites?.find(
      (step) =>
        service === undefined &&
        subjectsOf(step).some(wanted) &&
        !spared.some((matches) => subjectsOf(step).some(matches)),
    );
    const lacks =
      unseen &&
      `cannot see what ${unseen.name} changed inside "${unseen.service}". For such a write, use "called". To watch only files, add "service: workspace"`;
    if (found.length > 0)
      return {
        lacks,
        sought,
        value: found,
        holds: true,
        found: describeAll(found),
        steps: [...new Set(found.map(({ step }) => step))],
      };

    if (role === 'never' && !all.some(wanted)) refuseOutsidePath(wrote, service, evidence);
    const others = [...new Set(all.map(({ target }) => target))];
    const instead = others.length > 0 ? `it changed ${others.join(', ')}` : 'it changed nothing at all';
    return { value: [], lacks, sought, holds: false, found: `no such change; ${instead}` };
  },
});

/** What a call may have written to, going by its name: `refunds` for `POST /api/refunds`, or `refund` for `create_refund`. */
function subjectsOf({ name }: Step): Pick<Change, 'type' | 'target'>[] {
  const segments = name.split(/[\s/()]+/);
  const words = [
    name,
    name.replace(/^\S+ /, ''),
    ...segments,
    ...segments.flatMap((each) => each.split(/[_-]/)),
  ];
  return words.flatMap((word) => [word, `${word}s`]).map((target) => ({ type: 'table', target }));
}

const fieldValues = {
  type: ['row', 'table', 'key', 'object', 'file'],
  action: ['create', 'alter', 'truncate', 'drop'],
};

/** A matcher that asks for a kind of change that there never is, such as `type: delete`. */
function changeProblems(matcher: Matcher | undefined): Problem[] {
  if (matcher?.name !== 'contains' && matcher?.name !== 'equals') return [];
  const wanted = [matcher.operand].flat().filter((item) => isObject(item));
  return Object.entries(fieldValues)
    .filter(([field, values]) =>
      wanted.some(
        ({ [field]: value }) => typeof value === 'string' && !value.includes('{{') && !values.includes(value),
      ),
    )
    .map(([field, values]) => ({
      path: [matcher.name],
      message: `cannot match: a change's "${field}" is one of ${values.join(', ')}. For a delete, write { after: null }, and for an insert { before: null }. A row's columns go under "before" or "after".`,
    }));
}

/** What is there and was left alone is no slip, whatever else was changed. */
function soughtChange(
  template: string,
  wasChanged: boolean,
  service: string | undefined,
  evidence: Evidence,
): Sought[] {
  const { steps, scope } = evidence;
  const name = expand(template.replace(/^\$\{trial\.dir\}\//, ''), scope);
  const tables =
    service === undefined
      ? Object.values(evidence.tables).flatMap((each) => each ?? [])
      : evidence.tables[service];
  const matches = targetPattern(template, scope);
  if (wasChanged || tables?.some((target) => matches({ type: 'table', target })))
    return known('target', name);
  const bare = withoutQualifier(name, tables ?? [], evidence);
  if (bare) return missed('target', name, bare);
  const isLeftAlone = (type: string): boolean =>
    type === 'file' && existsSync(resolve(evidence.dir, name.replace(/\/\*+$/, '')));
  for (const type of ['table', 'file', 'key', 'object'] as const) {
    const near = soughtTarget(type, name, false, steps)[0]?.near;
    if (near !== undefined) return isLeftAlone(type) ? known('target', name) : missed('target', name, near);
  }
  const under = steps
    .flatMap(({ changes }) => changes ?? [])
    .find(({ type, target }) => type === 'key' && target.startsWith(`${name}:`));
  if (under) return missed('target', name, under.target);
  // A key or a file may have any name, so only a check on one database must name a table that it has.
  const near = /[/:]/.test(name) ? undefined : nearPath(name, tables ?? [], '.');
  const mustExist = service !== undefined && tables !== undefined && !name.includes('*');
  return mustExist && near === undefined
    ? [{ type: 'target', name, known: false }]
    : missed('target', name, near);
}

/** What is left of a name without a service, bucket, database or schema in front, or a column or an id behind, if that is a target. */
function withoutQualifier(name: string, tables: readonly string[], evidence: Evidence): string | undefined {
  const { steps, scope } = evidence;
  const changes = steps.flatMap(({ changes }) => changes ?? []);
  const [, first = '', mark, rest = ''] = /^([\w-]+)([./:])(.+)$/.exec(name) ?? [];
  // Variables are filled in already, and a brace in a value must not be read as one.
  const fitting = (pattern: string): Pick<Change, 'type' | 'target'> | undefined =>
    [...tables.map((target) => ({ type: 'table' as const, target })), ...changes].find(
      targetPattern(pattern.replaceAll('{', '?'), scope),
    );
  const owner = Object.keys(evidence.tables).find((each) =>
    [each, scope.references[`${each}.bucket`]].includes(first),
  );
  // A change to one row, or to one item of a stand-in, is a change to its table.
  if (mark === '/' && tables.includes(first) && !existsSync(resolve(evidence.dir, first))) return first;
  const found = mark && fitting(rest);
  if (!found && mark !== '.') return undefined;
  // A folder or a key's prefix may well be named after a service.
  if (found && owner && (mark === '.' || found.type === 'object')) return rest;
  if (mark !== '.' || existsSync(resolve(evidence.dir, name))) return undefined;
  if (found && found.type === 'table' && /^\w/.test(rest)) return rest;
  const hasColumn = (change: Change): boolean =>
    change.type === 'row' &&
    change.target === first &&
    [change.before, change.after].some((row) => isObject(row) && rest in row);
  return changes.some(hasColumn) ? first : undefined;
}

/** A file's path starts from `${trial.dir}`. Only a key or an object may have a name that starts otherwise. */
function refuseOutsidePath(written: string, service: string | undefined, { tables }: Evidence): void {
  if (!/^(\/|~\/|\.\.\/|\$\{spec\.dir\})/.test(written)) return;
  // A finished trial's record tells of its databases alone.
  if (service === undefined && !('workspace' in tables)) return;
  const watched = service === undefined ? Object.keys(tables) : [service];
  if (watched.some((name) => name !== 'workspace' && tables[name] === undefined)) return;
  throw new Error(
    `only files in \${trial.dir} are watched, so a rule on "${written}" guards nothing. Give the path from there, as in "test/*".`,
  );
}

function describeAll(found: readonly Found[]): string {
  const each = found
    .slice(0, mostDescribed)
    .map((change) => `step ${change.step} ${clipped(describeChange(change), 200)}`);
  return `${count(found.length, 'change')}: ${each.join('; ')}${found.length > mostDescribed ? '; …' : ''}`;
}
