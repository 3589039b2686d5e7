import { join, resolve } from 'node:path';
import { z } from 'zod';
import { digest } from '../../core/digest.ts';
import { InputError, messageOf } from '../../core/errors.ts';
import type { JsonObject } from '../../core/json.ts';
import { literal } from '../../core/template.ts';
import { count } from '../../core/text.ts';
import { readTau2Tasks, type Tau2Task } from '../../env/services/tau2/bridge.ts';
import type { Solution } from '../../env/services/tau2/solution.ts';
import type { Benchmark } from './benchmark.ts';

const options = {
  tau2: z
    .string()
    .min(1)
    .describe('A domain of tau2-bench, such as retail. Its tools are the service "tau2".'),
  taskSet: z
    .string()
    .min(1)
    .optional()
    .describe('With "tau2": its set of tasks. Default: the domain\'s own.'),
  split: z.string().min(1).optional().describe('With "tau2": the part of that set. Default: base.'),
  judged: z
    .boolean()
    .optional()
    .describe('With "tau2" and false: leaves out the assertions that a model must judge. Default: true.'),
};

/** tau2 ends a conversation at 200 messages, of which tool calls and their results take most. */
const maxTurns = 50;

export const tau2: Benchmark<typeof options> = {
  key: 'tau2',
  options,
  async read({ tau2: domain, taskSet = domain, split = '', judged = true }, { spec, dir, placeOf }) {
    const place = placeOf(['tau2']);
    const service = spec.services.tau2 ?? { type: 'tau2', domain };
    if (service.type !== 'tau2' || service.domain !== domain)
      throw new InputError(
        `the service "tau2" must be { type: tau2, domain: ${domain} }, or be left out.`,
        place,
      );
    const { dataDir, tasks } = await readTau2Tasks(service, { taskSet, split }, resolve(dir)).catch(
      (error: unknown) => Promise.reject(new InputError(messageOf(error), place)),
    );
    const usable = tasks.filter(({ hasHistory }) => !hasHistory);
    const toJudge = count(usable.filter((task) => assertionsOf(task).length > 0).length, 'task');
    const needsJudge = usable.some((task) => assertionsOf(task).length > 0);
    if (needsJudge && judged && !spec.models?.judge)
      throw new InputError(
        `tau2 has a model judge ${toJudge} of ${taskSet}. Add "judge" under "models", or grade without it: "judged: false".`,
        place,
      );
    const skipped = tasks.length - usable.length;
    return {
      rows: usable.map((task) => ({ task: taskOf(task, judged), placeOf: () => place })),
      services: { tau2: service },
      hidden: [join(dataDir, 'tau2')],
      notes: [
        ...(needsJudge && !judged
          ? [`The judged assertions of ${toJudge} were left out, so pass rates may be above tau2's own.`]
          : []),
        ...(skipped > 0
          ? [`${count(skipped, 'task')} of tau2 start in the middle of a conversation, and were left out.`]
          : []),
      ],
    };
  },
};

function assertionsOf({ basis, toJudge }: Tau2Task): string[] {
  return basis.includes('NL_ASSERTION') ? toJudge : [];
}

function taskOf(task: Tau2Task, judged: boolean): JsonObject {
  const { id, reason, json, basis, actions, toSay, changesState } = task;
  const beyondState = [
    ...(basis.includes('ACTION') && actions.length > 0 ? [{ tau2: 'actions' }] : []),
    ...(basis.includes('COMMUNICATE') && toSay.length > 0 ? [{ tau2: 'communicate' }] : []),
    ...(judged ? assertionsOf(task).map((statement) => ({ judge: literal(statement) })) : []),
  ] as JsonObject[];
  const solution: Solution = { actions, toSay, userKey: digest(json) };
  return {
    id,
    input: literal(reason),
    user: { service: 'tau2', maxTurns },
    fixtures: { tau2: literal(json) },
    expect: [{ tau2: 'state' }, ...beyondState],
    // The benchmark has requests that the policy forbids, where an agent must change nothing.
    ...(!changesState && beyondState.length === 0 && { nothingToDo: true }),
    solution: ['${tau2.command}', '${tau2.solver}', '${tau2.url}', literal(JSON.stringify(solution))],
  };
}
