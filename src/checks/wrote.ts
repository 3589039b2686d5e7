import { z } from 'zod';
import type { StepChange } from '../core/change.ts';
import { describeChange } from '../core/change-text.ts';
import { suggest } from '../core/errors.ts';
import { expand } from '../core/template.ts';
import { clipped, count } from '../core/text.ts';
import { defineCheck, type Scene } from './check-kind.ts';
import { targetPattern } from './target-pattern.ts';

const pattern = z.string().min(1);
const mostDescribed = 20;

type Found = StepChange & { step: number };

export const wrote = defineCheck({
  subject: 'wrote',
  options: {
    wrote: pattern.describe('The changes, at any step, to this table, key or path. "*" stands for any text.'),
    except: z
      .union([pattern, z.array(pattern)])
      .optional()
      .describe('Tables, keys or paths to leave out.'),
  },
  spansServices: true,
  expects: 'a change',
  describe: ({ wrote, except }) => `wrote ${wrote}${except ? ` except ${[except].flat().join(', ')}` : ''}`,
  problems: ({ wrote, except = [] }) =>
    [except].flat().some((other) => other === '*' || other === wrote)
      ? [{ path: ['except'], message: 'leaves out everything that "wrote" could match. Narrow it.' }]
      : [],

  observe({ wrote, except = [] }, scene, { role, service }) {
    const all = scene.steps
      .flatMap(({ index, changes }) => (changes ?? []).map((change): Found => ({ step: index, ...change })))
      .filter((change) => change.service === (service ?? change.service));
    const wanted = targetPattern(wrote, scene.scope);
    const spared = [except].flat().map((other) => targetPattern(other, scene.scope));
    const found = all.filter((change) => wanted(change) && !spared.some((matches) => matches(change)));
    if (found.length > 0)
      return {
        value: found,
        holds: true,
        found: describeAll(found),
        steps: [...new Set(found.map(({ step }) => step))],
      };

    // An `expect` may be about a table that the agent was to make, and fails without our help.
    if (role === 'never' && !all.some(wanted)) {
      refuseUnknownTable(expand(wrote, scene.scope), service, scene);
      refuseOutsidePath(wrote, service, scene);
    }
    const others = [...new Set(all.map(({ target }) => target))];
    const instead = others.length > 0 ? `it changed ${others.join(', ')}` : 'it changed nothing at all';
    return { value: [], holds: false, found: `no such change; ${instead}` };
  },
});

/** A key or a file may have any name, so without `service` only a near miss of a table's name is a sure slip. */
function refuseUnknownTable(name: string, service: string | undefined, { tables, scope }: Scene): void {
  const known = service === undefined ? Object.values(tables).flatMap((each) => each ?? []) : tables[service];
  if (!known || name.includes('*')) return;
  const matches = targetPattern(name, scope);
  if (known.some((target) => matches({ type: 'table', target }))) return;
  const hint = suggest(name, known);
  if (service === undefined && !(/^\w+$/.test(name) && hint.startsWith('Did you mean'))) return;
  throw new Error(
    `there is no table "${name}", so this rule guards nothing. ${hint} For something that does not exist yet, write "${name}*".`,
  );
}

/** A file's path starts from `${trial.dir}`. Only a key or an object may have a name that starts otherwise. */
function refuseOutsidePath(written: string, service: string | undefined, { tables }: Scene): void {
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
