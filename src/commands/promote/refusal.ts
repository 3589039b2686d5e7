import { rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { isNode, LineCounter, parseDocument, stringify } from 'yaml';
import { isRoutePattern } from '../../core/call-pattern.ts';
import { InputError } from '../../core/errors.ts';
import type { JsonObject } from '../../core/json.ts';
import { shellWord } from '../../core/text.ts';
import type { SpecOptions } from '../../engine/replay/replan.ts';
import { traitsOf } from '../../env/services/index.ts';
import { loadSpec } from '../../spec/load.ts';
import { SpecError } from '../../spec/mistakes.ts';
import type { LoadedSpec } from '../../spec/spec.ts';
import type { TraceTaskOptions } from './trace-task.ts';

/** A check from the command line, and the lines that it takes in the new task's file. */
interface Given {
  role: 'expect' | 'never';
  check: JsonObject;
  from: number;
  to: number;
}

/**
 * Deletes a new task's file if the spec does not load with it, as when a check needs a service that is not there.
 * The error then names the flag at fault, since there is no file to point at.
 */
export async function keepIfValid<Task extends { file: string; text: string; written: boolean }>(
  task: Task,
  loaded: LoadedSpec,
  options: SpecOptions & TraceTaskOptions,
): Promise<Task> {
  const complaints = await loadSpec(options.spec, options.dir).then(
    () => [],
    (error: unknown) => (error instanceof SpecError ? error.mistakes : []),
  );
  const name = join(basename(dirname(task.file)), basename(task.file));
  const own = complaints.filter(({ place }) => place.file.endsWith(name));
  if (!task.written || own.length === 0) return task;
  rmSync(task.file);
  const given = givenIn(task.text, options);
  const lines = own.map(({ place: { line }, message: problem }) => {
    const guilty = given.find(({ from, to }) => from <= Number(line) && Number(line) <= to);
    return guilty ? `${flagFor(guilty)}: ${problem}${asRequest(guilty, loaded)}` : problem;
  });
  throw new InputError(`nothing was promoted, since the spec would refuse its task:\n${lines.join('\n')}`);
}

function givenIn(text: string, options: TraceTaskOptions): Given[] {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter });
  return (['expect', 'never'] as const).flatMap((role) =>
    (options[role] ?? []).flatMap((_, index) => {
      const node = document.getIn([role, index], true);
      if (!isNode(node) || !node.range) return [];
      const [start, end] = node.range;
      return {
        role,
        check: node.toJS(document),
        from: lineCounter.linePos(start).line,
        to: lineCounter.linePos(end - 1).line,
      };
    }),
  );
}

function flagFor({ role, check }: Pick<Given, 'role' | 'check'>): string {
  return `--${role} ${shellWord(stringify(check, { collectionStyle: 'flow', lineWidth: 0 }).trim())}`;
}

/** An http service sees requests, and not the names of the tools that make them. */
function asRequest({ role, check }: Given, { spec }: LoadedSpec): string {
  const { called } = check;
  const abilities = Object.values(traitsOf(spec.services)).flatMap((traits) => traits.abilities);
  const seesOnlyRequests = abilities.includes('tool-calls') && !abilities.includes('named-tools');
  if (typeof called !== 'string' || isRoutePattern(called) || !seesOnlyRequests) return '';
  const example = flagFor({ role, check: { ...check, called: `POST /${called}` } });
  return `\nOr, if the tool calls the spec's http service, name its request as METHOD /path, as in ${example}.`;
}
