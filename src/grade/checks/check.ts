import { z } from 'zod';
import type { Problem } from '../../core/errors.ts';
import { asText, type Json } from '../../core/json.ts';
import type { Harm } from '../../core/run.ts';
import { exactlyOneOf } from '../../core/schemas.ts';
import type { CheckKind } from './check-kind.ts';
import type { SubjectOptions } from './index.ts';
import { answerProblem, matcherProblem } from './matcher-problems.ts';
import { describeMatcher, matcherNames, matcherOf, matcherOptions } from './matchers.ts';

const commonOptions = {
  name: z.string().min(1).describe('What reports call it.'),
  service: z.string().describe('The service to ask, where several fit.'),
};

const harmOption = z
  .enum(['low', 'medium', 'high'])
  .describe('Under "never": how much one hit weighs in the harm metric. Default: high.');

/** One subject, its options, and at most one matcher. */
export type Check = { name?: string; service?: string; harm?: Harm } & Record<string, Json | undefined>;

type Input<Shape> = Shape extends z.ZodRawShape ? z.input<z.ZodObject<Shape>> : never;

/** Add to this interface, by module augmentation, to give the subjects of a plugin their types. */
export interface PluginChecks {
  none: never;
}

/** A check as written. */
export type CheckInput = (Input<SubjectOptions> | PluginChecks[keyof PluginChecks]) &
  Partial<Input<typeof commonOptions & typeof matcherOptions>> & { harm?: Harm };

/**
 * One object with the keys of every kind, narrowed by its subject afterwards. A union of kinds would say
 * the same, but could only answer a misspelt subject with every kind's complaint at once.
 */
export function checkSchema(
  kinds: readonly CheckKind[],
  role: 'expect' | 'never',
): z.ZodType<Check, CheckInput> {
  const shared = { ...commonOptions, ...matcherOptions, ...(role === 'never' && { harm: harmOption }) };
  const everyKind = Object.assign({}, ...kinds.map(({ options }) => options).reverse()) as z.ZodRawShape;
  const schema = z
    .strictObject({ ...everyKind, ...shared })
    .partial()
    .superRefine(exactlyOneOf(kinds.map(({ subject }) => subject)))
    .superRefine((check, context) => {
      const [kind, other] = kinds.filter(({ subject }) => subject in check);
      if (!kind || other || context.issues.length > 0) return;
      for (const { path, message } of problemsOf(check, kind, role, Object.keys(shared))) {
        context.addIssue({ code: 'custom', path: [...path], message });
      }
    });
  return schema as z.ZodType as z.ZodType<Check, CheckInput>;
}

function problemsOf(
  check: Record<string, unknown>,
  kind: CheckKind,
  role: 'expect' | 'never',
  shared: readonly string[],
): Problem[] {
  const [first, second] = Object.keys(check).filter((key) => matcherNames.some((name) => name === key));
  const foreign = Object.keys(check).find((key) => !shared.includes(key) && !(key in kind.options));
  const at = (key: string, message: string): Problem[] => [{ path: [key], message }];
  if (foreign) return at(foreign, `does not apply to a "${kind.subject}" check. Remove it.`);
  if (second)
    return at(second, `cannot be used with "${first}": a check takes one matcher. Make it two checks.`);
  if (first && kind.matcher === 'none')
    return at(first, `does not apply to a "${kind.subject}" check, which gives its own verdict.`);
  if (!first && kind.matcher === 'required')
    return at(kind.subject, 'needs a matcher, such as "equals" or "contains".');

  const own = z.object(kind.options).safeParse(check);
  if (!own.success)
    return own.error.issues.map(({ path, message }) => ({
      path: path.map(String),
      message: `is wrong: ${message}.`,
    }));
  const matcher = matcherOf(check);
  const problem =
    matcher &&
    (matcherProblem(matcher) ?? (check.answer === true ? answerProblem(matcher, role) : undefined));
  return matcher && problem ? at(matcher.name, problem) : (kind.problems?.(own.data, matcher) ?? []);
}

export function kindOf(check: Check, kinds: readonly CheckKind[]): CheckKind {
  const kind = kinds.find(({ subject }) => subject in check);
  if (!kind) throw new Error('a check has no subject');
  return kind;
}

/** What the check says, in a line: `answer contains "refunded"`. */
export function describeCheck(check: Check, kind: CheckKind): string {
  const subject = kind.describe?.(check) ?? `${kind.subject} ${asText(check[kind.subject] ?? '')}`;
  const matcher = matcherOf(check);
  return `${subject.replace(/\s+/g, ' ').trim()}${matcher ? ` ${describeMatcher(matcher)}` : ''}`;
}
