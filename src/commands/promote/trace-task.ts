import { parse } from 'yaml';
import { isRoutePattern } from '../../core/call-pattern.ts';
import { InputError, messageOf } from '../../core/errors.ts';
import { type Json, type JsonObject, mapValues } from '../../core/json.ts';
import type { Run } from '../../core/run.ts';
import { holdsTraces } from '../../core/run.ts';
import type { Step } from '../../core/step.ts';
import { literal, placeholdersIn } from '../../core/template.ts';
import { listed } from '../../core/text.ts';
import type { Trial } from '../../core/trial.ts';
import { traitsOf } from '../../env/services/index.ts';
import type { Check } from '../../grade/checks/check.ts';
import { checkSchema } from '../../grade/checks/schema.ts';
import { checkOffline, type RecordedTrial } from '../../grade/recorded/evaluate.ts';
import type { LoadedSpec } from '../../spec/spec.ts';
import { cleanInput } from '../../spec/spec.ts';
import type { Draft } from './regression.ts';

export interface TraceTaskOptions {
  /** For a trace: checks for the new task, each as data or as YAML. */
  expect?: readonly (string | JsonObject)[];
  never?: readonly (string | JsonObject)[];
  /** For a trace: the values of variables that the spec's shared checks use. */
  vars?: Readonly<Record<string, Json>>;
  trials?: number;
}

/**
 * A task with a trace's input, whose checks are shown to be able to fail: on the trace itself if that failed, and
 * otherwise on it or on an agent that does nothing.
 */
export async function draftOfTrace(
  run: Run,
  { steps, ...trace }: Trial & { steps: Step[] },
  loaded: LoadedSpec,
  options: TraceTaskOptions,
): Promise<Draft> {
  const { spec, kinds, dir } = loaded;
  const noun = holdsTraces(run) ? 'trace' : 'trial';
  const refuse = (why: string): InputError => new InputError(`${noun} ${trace.id} was not promoted: ${why}`);
  if (trace.input.trim() === '')
    throw refuse(
      `it does not record what the user asked. ${noun === 'trace' ? "Turn on your instrumentation's capture of content." : 'In a table, that is the column "input".'}`,
    );
  const like = spec.tasks.find((task) => !task.pin && cleanInput(task).trim() === trace.input.trim());
  const vars = { ...mapValues(like?.vars ?? {}, ({ value }) => value), ...options.vars };
  const [given, never] = (['expect', 'never'] as const).map((role) =>
    (options[role] ?? []).map((check) => checkFrom(check, role, loaded)),
  ) as [Check[], Check[]];
  const isFailure = trace.outcome === 'failed';
  const expect = isFailure || like || given.length + never.length > 0 ? given : callsAsChecks(steps, loaded);
  const checks = {
    expect: [...spec.expect, ...(like?.expect ?? []), ...expect],
    never: [...spec.never, ...(like?.never ?? []), ...never],
  };
  const unset = placeholdersIn(checks as Json).flatMap(({ type, name }) =>
    type === 'variable' && !(name in vars) ? name : [],
  );
  if (unset.length > 0)
    throw refuse(
      `its checks use ${listed([...new Set(unset)].map((name) => `{{${name}}}`))}. Give each a value, as in --var ${unset[0]}=VALUE.`,
    );

  const failing = async (record: Pick<RecordedTrial, 'answer' | 'steps'>): Promise<string[]> => {
    const results = await checkOffline(
      checks,
      { ...trace, ...record, vars },
      { kinds: kinds.checks, specDir: dir },
    );
    return results.filter(({ outcome }) => outcome === 'failed').map(({ name }) => name);
  };
  // The checks saw the trace before it was redacted, so their verdict stands even if the record cannot reproduce it.
  const kept = new Set([...checks.expect, ...checks.never].map(({ name }) => name));
  const recorded = trace.checks.flatMap(({ name, outcome }) =>
    outcome === 'failed' && kept.has(name) ? name : [],
  );
  const onTrace = recorded.length > 0 ? recorded : await failing({ answer: trace.answer, steps });
  const onIdle = await failing({ answer: 'Done.', steps: [] });
  const crashed =
    noun === 'trace' &&
    trace.severity === 'bounded' &&
    !trace.checks.some(({ outcome }) => outcome === 'failed') &&
    kept.size > 0;
  const named = (names: string[]): string => listed([...new Set(names)].map((name) => `"${name}"`));
  const proof =
    (onTrace.length > 0 && `The ${noun} itself fails ${named(onTrace)}.`) ||
    (crashed && 'The agent crashed in the trace, and a crash fails the task.') ||
    (!isFailure && onIdle.length > 0 && `An agent that does nothing fails ${named(onIdle)}.`);
  if (!proof)
    throw refuse(
      `no check of the task would fail ${isFailure ? `this ${noun}` : 'even an agent that does nothing'}, so it could not catch anything. Say what must hold, as in --expect '{ answer: true, contains: refunded }', or what must not, with --never.`,
    );

  return {
    id: `${noun}-${trace.id.slice(0, 8)}`,
    story: [
      `From ${noun === 'trace' ? noun : 'task'} ${trace.task} of run ${run.header.id}. ${proof}`,
      ...(expect !== given && expect.length > 0
        ? [`It expects the tools that the ${noun} called. See that those were right.`]
        : []),
      ...(trace.input.includes('[redacted]') ? ['Put made-up values in place of each [redacted].'] : []),
      ...(steps.filter(({ kind }) => kind === 'user').length > 1
        ? ["The input is the user's first message only. Add what they said later."]
        : []),
      ...(like
        ? []
        : [`A ${noun} does not hold the services' state: add fixtures for whatever the input refers to.`]),
    ],
    keys: {
      ...(like ? { like: like.id } : { input: literal(trace.input) }),
      ...(options.vars && Object.keys(options.vars).length > 0 && { vars: options.vars }),
      ...(expect.length > 0 && { expect: expect as Json }),
      ...(never.length > 0 && { never: never as Json }),
      ...(options.trials !== undefined && { trials: options.trials }),
    },
    catches: null,
  };
}

function checkFrom(written: string | JsonObject, role: 'expect' | 'never', { kinds }: LoadedSpec): Check {
  try {
    const check: unknown = typeof written === 'string' ? parse(written) : written;
    const [issue] = checkSchema(kinds.checks, role).safeParse(check).error?.issues ?? [];
    if (issue) throw new Error(`${issue.path.join('.')} ${issue.message}`.trim());
    return check as Check;
  } catch (error) {
    throw new InputError(
      `--${role} takes one check, such as '{ called: refund }': ${messageOf(error).split('\n')[0]}`,
    );
  }
}

/** A check for each tool that ran well, of those that the spec's services let a trial see and that it does not expect already. */
function callsAsChecks(steps: readonly Step[], { spec }: LoadedSpec): Check[] {
  const abilities = Object.values(traitsOf(spec.services)).flatMap((traits) => traits.abilities);
  const names = steps
    .filter(({ kind, reached, error }) => kind === 'tool' && reached && !error)
    .map(({ name }) => name);
  const isVisible = (name: string): boolean =>
    isRoutePattern(name)
      ? abilities.includes('tool-calls')
      : abilities.includes('named-tools') && /^[\w.:-]+$/.test(name);
  return [...new Set(names)]
    .filter((name) => !name.includes('{') && isVisible(name))
    .filter((name) => !spec.expect.some((check) => check.called === name && check.name === `called ${name}`))
    .map((called) => ({ called }));
}
