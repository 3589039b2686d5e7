import { z } from 'zod';
import type { Json } from '../../core/json.ts';
import { jsonSchema, moduleSchema } from '../../core/schemas.ts';
import type { Step } from '../../core/step.ts';
import { expandJson, extended } from '../../core/template.ts';
import { clipped } from '../../core/text.ts';
import type { Values } from '../../core/trial.ts';
import { importFunction, isPython, runUserCode } from '../../core/user-code.ts';
import { TrialPython } from '../../env/python/trial-python.ts';
import { copyOfSteps } from '../../record/spool.ts';
import { defineCheck, type Evidence } from './check.ts';
import { textsIn } from './near-text.ts';
import { readsOriginal } from './original-files.ts';

/**
 * What a `module` check exports. Under `expect` it must hold; under `never`, holding is the violation.
 *
 * @example
 * const short: CheckFunction = ({ answer }) => ({ holds: answer.length < 200, reason: `${answer.length} characters` });
 */
export type CheckFunction = (trial: CheckContext) => Verdict | Promise<Verdict>;

type Verdict = boolean | { holds: boolean; reason?: string };

interface CheckContext {
  task: string;
  input: string;
  answer: string;
  steps: readonly Step[];
  /** The task's variables, with their original values. */
  vars: Values;
  /** The check's `with` in the spec. */
  options: Json;
  /** `${trial.dir}`, or a copy of it if it lies in a container. */
  dir: string;
  /** Rows from a database service. `{{variables}}` are bound. */
  sql(query: string, service?: string): Promise<Json[][]>;
  /** A GET to an HTTP service, past the gateway. */
  get(path: string, service?: string): Promise<{ status: number; body: Json }>;
}

type Ask<Answer> = (question: string, service?: string) => Promise<Answer>;

const verdictSchema = z.union([
  z.boolean().transform((holds) => ({ holds, reason: undefined })),
  z.object({ holds: z.boolean(), reason: z.string().optional() }),
]);

export const module = defineCheck({
  subject: 'module',
  options: {
    module: moduleSchema.describe(
      'Subject: your own function, as "./check.ts", "./check.ts#name" or "./check.py#name". It takes no matcher.',
    ),
    with: z.record(z.string(), jsonSchema).optional(),
  },
  matcher: 'none',
  expects: 'holds',
  files: ({ module }) => [{ path: ['module'], file: module }],

  async observe({ module, with: options = {} }, evidence, question) {
    const { task, input, scope, service } = evidence;
    const check = await load(module, evidence);
    const copy = await evidence.localCopy?.();
    const lookups: Lookup<unknown>[] = [];
    // Python's host takes a function for awaitable only if it is declared async.
    const watched = <Answer>(ask: Ask<Answer>): Ask<Answer> =>
      isPython(module)
        ? ask
        : (...given) => {
            const lookup = Lookup.of(ask(...given));
            lookups.push(lookup);
            return lookup;
          };
    const context: CheckContext = {
      task,
      input,
      // Only a check that reads the answer or the steps needs them to be whole.
      get answer() {
        return evidence.answer;
      },
      get steps() {
        steps ??= copyOfSteps(evidence.steps);
        return steps;
      },
      // A finished trial's files are laid out only for a check that asks.
      get dir() {
        return copy ?? evidence.dir;
      },
      vars: structuredClone(scope.values),
      options: expandJson(options, copy ? extended(scope, { 'trial.dir': copy }) : scope),
      sql: watched(
        async (query, name = question.service) => (await service('sql', name).query?.(query, scope)) ?? [],
      ),
      get: watched(
        async (path, name = question.service) =>
          (await service('get', name).get?.(path)) ?? { status: 0, body: null },
      ),
    };
    let steps: readonly Step[] | undefined;
    const returned = await runUserCode(() => check(context));
    if (lookups.length > 0 && !lookups.some(({ wasAwaited }) => wasAwaited))
      throw new Error('it called get() or sql() without "await", so it never saw the answer');
    const { data } = verdictSchema.safeParse(returned);
    if (!data)
      throw new Error(
        `it must return true, false or { holds, reason }, not ${clipped(JSON.stringify(returned) ?? 'undefined', 80)}`,
      );
    const caveats = readsOriginal(textsIn(options), evidence);
    return { value: data.holds, holds: data.holds, found: data.reason ?? String(data.holds), caveats };
  },
});

/** A promise that knows whether anyone waited for it. If nobody did, its rejection harms nothing. */
class Lookup<Answer> extends Promise<Answer> {
  wasAwaited = false;

  static of<Answer>(answer: Promise<Answer>): Lookup<Answer> {
    const lookup = new Lookup<Answer>((resolve) => resolve(answer));
    void lookup.catch(() => {});
    lookup.wasAwaited = false;
    return lookup;
  }

  // biome-ignore lint/suspicious/noThenProperty: it is a promise
  override then<Fulfilled = Answer, Rejected = never>(
    onFulfilled?: ((answer: Answer) => Fulfilled | PromiseLike<Fulfilled>) | null,
    onRejected?: ((reason: unknown) => Rejected | PromiseLike<Rejected>) | null,
  ): Promise<Fulfilled | Rejected> {
    this.wasAwaited = true;
    return super.then(onFulfilled, onRejected);
  }
}

async function load(specifier: string, evidence: Evidence): Promise<(context: CheckContext) => unknown> {
  const { specDir, python } = evidence;
  if (!isPython(specifier))
    return (evidence.importFunction ?? importFunction)<CheckContext>(specifier, specDir);
  if (python) return python.importFunction('check', specifier);
  return (context) =>
    TrialPython.once(
      specDir,
      async (own) => (await own.importFunction('check', specifier))(context),
      evidence.signal,
    );
}
