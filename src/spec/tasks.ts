import { parseVariable } from '../agents/rewording/variables.ts';
import { InputError, messageOf } from '../core/errors.ts';
import { asText, mapValues } from '../core/json.ts';
import { pathFrom } from '../core/paths.ts';
import { tokenize } from '../core/template.ts';
import type { Variable } from '../core/variable.ts';
import { withKeys } from '../env/containers/options.ts';
import { conversationOf } from './conversation-schema.ts';
import { readTaskFile, type TaskRow } from './files/task-file.ts';
import { inside, type Mistakes, type Origin } from './mistakes.ts';
import { parse } from './parse.ts';
import type { Kinds } from './plugin.ts';
import { builtOn, readRegressions } from './regressions.ts';
import { type ParsedSpec, taskSchema } from './schema.ts';
import { variablesIn } from './shift.ts';
import type { Layer, WrittenTask } from './spec.ts';

interface Context {
  spec: ParsedSpec;
  origin: Origin;
  /** The spec's folder, as the user would write it. */
  dir: string;
  /** The folder of its promoted tasks. */
  regressions: string | null;
  kinds: Kinds;
  mistakes: Mistakes;
  /** The rows of the spec's benchmark, if it names one. */
  benchmarkRows?: TaskRow[];
}

type Source = Exclude<ParsedSpec['tasks'], string | unknown[]>;

export async function gatherTasks(context: Context): Promise<WrittenTask[]> {
  const { spec, origin, mistakes } = context;
  const stacks = Array.isArray(spec.tasks)
    ? spec.tasks.map((task, index) => ({ own: { task, ...inside(origin, 'tasks', index) }, shared: [] }))
    : await rowsOf(typeof spec.tasks === 'string' ? { from: spec.tasks } : spec.tasks, context);

  const seen = new Map<string, Layer>();
  const written = stacks.map(({ own, shared }, index) => {
    const layers = [...shared, own];
    return checked({ task: merge(layers, index, mistakes), own, layers });
  });
  const promoted = context.regressions ? await readRegressions(context.regressions, written, context) : [];
  return written.concat(
    promoted.map(({ own, like, under }) => {
      const task = merge([own], 0, mistakes);
      return checked({
        task: { ...(like ? builtOn(like.task, task, own) : task), ...(under && { under }) },
        own,
        layers: [...(like?.layers ?? []), own],
      });
    }),
  );

  function checked({ task, own, layers }: WrittenTask): WrittenTask {
    if (task.trials !== undefined && !task.pin)
      mistakes.add(
        own.placeOf(['trials']),
        'only a pinned task has "trials" of its own. Set it for the whole spec.',
      );
    const first = seen.get(task.id)?.placeOf(['id']);
    if (first) {
      const where = first.line
        ? `, first on line ${first.line}${first.file === own.placeOf([]).file ? '' : ` of ${first.file}`}`
        : '';
      mistakes.add(own.placeOf(['id']), `the id "${task.id}" is used twice${where}. Give each task its own.`);
    } else seen.set(task.id, own);
    if (!task.input.trim())
      mistakes.add(own.placeOf([]), `task "${task.id}" has no "input". Say what the agent is asked.`);
    if ([task.expect, task.never, spec.expect, spec.never].every((checks) => checks.length === 0)) {
      mistakes.add(
        own.placeOf([]),
        `task "${task.id}" has no check, so it could never fail. Add one, such as: expect: [{ answer: true, contains: done }]`,
      );
    }
    return { task, own, layers };
  }
}

export function taskFileOf({ tasks }: ParsedSpec): string | undefined {
  return Array.isArray(tasks) ? undefined : typeof tasks === 'string' ? tasks : tasks.from;
}

async function rowsOf(
  { from = '', types = {}, ...keys }: Source,
  { spec, origin, dir, kinds, mistakes, benchmarkRows }: Context,
): Promise<{ own: Layer; shared: Layer[] }[]> {
  const rows =
    benchmarkRows ??
    (await readTaskFile(pathFrom(dir, from), { types, wanted: [...new Set(variablesIn(spec))] }));
  const schema = taskSchema(kinds);
  const shared = [{ task: keys, ...inside(origin, 'tasks') }];
  return rows.flatMap((row) => {
    const task = parse(
      schema,
      row.task,
      row,
      mistakes,
      row.task.id ? `task "${asText(row.task.id)}"` : 'this task',
    );
    return task ? [{ own: { task, placeOf: row.placeOf }, shared }] : [];
  });
}

function merge(layers: readonly Layer[], index: number, mistakes: Mistakes): WrittenTask['task'] {
  const tasks = layers.map(({ task }) => task);
  const own = tasks.at(-1);
  const [shared] = tasks.slice(0, -1);
  const vars: Record<string, Variable> = Object.assign(
    {},
    ...layers.map((layer) => variablesOf(layer, mistakes)),
  );
  const id = own?.id ?? (shared?.id && named(shared.id, vars)) ?? `task-${index + 1}`;
  // A row's `id` and `input` are variables too, so that the spec can wrap them: `input: "Ticket {{id}}: {{input}}"`.
  const wraps =
    shared?.input !== undefined && own?.input !== undefined && variablesIn(shared.input).includes('input');
  const builtIn = { id: parseVariable(id), ...(wraps && { input: parseVariable(own.input ?? '') }) };
  const services = [...new Set(tasks.flatMap(({ fixtures = {} }) => Object.keys(fixtures)))];
  return {
    id,
    input: (wraps ? shared.input : (own?.input ?? shared?.input)) ?? '',
    vars: { ...builtIn, ...vars },
    tags: [...new Set(tasks.flatMap(({ tags = [] }) => tags))],
    expect: tasks.flatMap(({ expect = [] }) => expect),
    never: tasks.flatMap(({ never = [] }) => never),
    ...conversationOf(tasks),
    nothingToDo: own?.nothingToDo ?? shared?.nothingToDo,
    workspace: own?.workspace ?? shared?.workspace,
    sandbox:
      own?.sandbox && shared?.sandbox
        ? withKeys(shared.sandbox, own.sandbox)
        : (own?.sandbox ?? shared?.sandbox),
    timeout: own?.timeout ?? shared?.timeout,
    solution: own?.solution ?? shared?.solution,
    pin: own?.pin ?? shared?.pin,
    trials: own?.trials ?? shared?.trials,
    fixtures: Object.fromEntries(
      services.map((name) => [name, tasks.flatMap(({ fixtures }) => fixtures?.[name] ?? [])]),
    ),
  };
}

function variablesOf({ task, placeOf }: Layer, mistakes: Mistakes): Record<string, Variable> {
  return mapValues(task.vars ?? {}, (declared, name) => {
    try {
      return parseVariable(declared);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      mistakes.add(placeOf(['vars', name]), `variable "${name}": ${messageOf(error)}`);
      return parseVariable(null);
    }
  });
}

/** An id that the spec makes from each row, as in `id: "refund-{{order}}"`. */
function named(template: string, vars: Record<string, Variable>): string {
  return tokenize(template)
    .map((token) => (token.type === 'text' ? token.text : (vars[token.name]?.text ?? '')))
    .join('');
}
