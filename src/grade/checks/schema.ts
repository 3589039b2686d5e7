import { z } from 'zod';
import { messageOf, type Problem } from '../../core/errors.ts';
import { asText, isObject, type JsonObject } from '../../core/json.ts';
import type { Harm } from '../../core/run.ts';
import { exactlyOneOf } from '../../core/schemas.ts';
import { withStandIns } from '../../core/template.ts';
import { escapeRegExp } from '../../core/text.ts';
import { runPattern } from '../../core/user-code.ts';
import type { Check, CheckKind } from './check.ts';
import type { SubjectOptions } from './index.ts';
import {
  type Matcher,
  matcherNames,
  matcherOf,
  matcherOptions,
  regExpOf,
  schemaKeywordProblem,
  subschemasOf,
} from './matchers.ts';

// The schema of a check in a spec, and the mistakes in one that can be seen before a run.

const commonOptions = {
  name: z.string().min(1).describe('What reports call it.'),
  service: z.string().describe('The service to ask, where several fit.'),
};

const harmOption = z
  .enum(['low', 'medium', 'high'])
  .describe('Under "never": how much one hit weighs in the harm metric. Default: high.');

type Input<Shape> = Shape extends z.ZodRawShape ? z.input<z.ZodObject<Shape>> : never;

/** Add to this interface, by module augmentation, to give the subjects of a plugin their types. */
export interface PluginChecks {
  none: never;
}

/** A check as written. */
type CheckInput = (Input<SubjectOptions> | PluginChecks[keyof PluginChecks]) &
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

/** Why a matcher could never match as it is typed, or could never fail. */
function matcherProblem({ name, operand }: Matcher): string | undefined {
  if (name === 'schema') return subschemasOf(operand).map(schemaProblem).find(Boolean);
  if (name !== 'contains' && name !== 'matches') return undefined;
  if (operand === null) return 'has no value. Give it the text to look for, in quotes if it starts with "#".';
  if (['""', '{}', '[]'].includes(JSON.stringify(operand))) return 'is empty, so anything would match it.';
  if (typeof operand !== 'string') return undefined;
  const text = withStandIns(operand);
  return name === 'matches' ? regExpProblem(text, regExpOf) : slipIn(text, [lostEscape, ...textSlips]);
}

/** The same for a matcher on the whole answer, which is trimmed text. */
function answerProblem({ name, operand }: Matcher, role: 'expect' | 'never'): string | undefined {
  if (name === 'equals' && typeof operand === 'string' && operand !== operand.trim())
    return 'begins or ends with a blank or a line break, and an answer is trimmed. In YAML, write |- for |.';
  // Under `expect` the same slip fails every trial, and so shows itself.
  const isWords = Array.isArray(operand) && operand.every((item) => typeof item === 'string');
  return name === 'contains' && role === 'never' && isWords
    ? `is a list, which only an answer that is a JSON list can contain. For any of these words, write matches: '${operand.map(escapeRegExp).join('|')}', or a rule for each.`
    : undefined;
}

type Slip = [shape: RegExp, problem: string];

function slipIn(text: string, slips: readonly Slip[]): string | undefined {
  return slips.find(([shape]) => shape.test(text))?.[1];
}

const lostEscape: Slip = [
  // biome-ignore lint/suspicious/noControlCharactersInRegex: what YAML makes of \a, \b, \v, \f and \P
  /[\x07\x08\x0b\x0c]|\u2029\{/,
  `has a control character, which is what "\\b" and its like become in double quotes. Use single quotes, or write "\\\\b".`,
];

/** With no flags, `/orders/` may be a path. */
const inSlashes = /^\/(?:(?:[^/\\]|\\.)+\/(?:g?i?m?s?(?<=[gim])|ig|[ms]i|mg)|\^.*\/|.*\$\/)$/s;

const textSlips: Slip[] = [
  [
    new RegExp(String.raw`${inSlashes.source}|^\(\?[ims]+\)|^\\b.+\\b$`, 's'),
    'takes plain text, and this is a regular expression. Use "matches", with no slashes around it.',
  ],
];

const wholeSlips: Slip[] = [
  lostEscape,
  [inSlashes, 'would look for the slashes too. Leave them out, and start with (?i) to ignore case.'],
  [/^r(["']).*\1$/s, 'would look for the r and the quotes too. Leave them out.'],
  [
    /\\\\[dsw][+*{]|^(\(\?\w+\))?\\\\b.+\\\\b/,
    'has a doubled backslash, which stands for a backslash itself. Outside double quotes, write just one.',
  ],
  [
    /\[:(alpha|alnum|digit|space|upper|lower|punct|xdigit|blank|word):\]/,
    'has a POSIX class, which JavaScript lacks. Use \\d, \\s, \\w or a range such as [a-z].',
  ],
];

/** These are looked for once each harmless escape and each character class is a dot, or a digit if it stands for one. */
const syntaxSlips: Slip[] = [
  [/\\[AZz]/, 'has \\A, \\Z or \\z, which JavaScript reads as a letter. Use ^ and $.'],
  [
    /\\[a-zA-Z]/,
    'has an escape that JavaScript reads as a plain letter. For a backslash itself, write \\\\.',
  ],
  [
    /\$[\w ]|\w\^/,
    'has a $ or ^ inside it, where the text cannot end or begin. For the sign itself, write \\$ or \\^.',
  ],
  [
    /\{(,\d+|\d+, +\d*)\}/,
    'has a count that JavaScript reads as text. Write it with both ends and no space, as in {0,3}.',
  ],
];

function regExpProblem(source: string, compile: (source: string) => RegExp): string | undefined {
  const slip = slipIn(source, wholeSlips);
  if (slip) return slip;
  try {
    compile(source);
  } catch (error) {
    return `is not a regular expression: ${messageOf(error)}.`;
  }
  const syntax = source.replace(
    /\[(?:\\.|[^\]\\])*\]|\\(?:[pPu]\{[^}]*\}|x[\da-fA-F]{2}|u[\da-fA-F]{4}|c[A-Z]|k<\w+>|[bBdDsSwWfnrtv]|[^a-zA-Z])|(\\.)/gs,
    (whole, unknown?: string) => unknown ?? (/^\[?(\\[dw]|0-9)/.test(whole) ? '0' : '.'),
  );
  const isAnchored = /[$^]|\(\?<?[=!]/.test(syntax) || /\\B/.test(source);
  if (!isAnchored && runPattern(source, () => compile(source).test('')))
    return 'matches any text, since it matches an empty one. Look for a stray "|", or a "*" that should be "+".';
  return slipIn(syntax, syntaxSlips);
}

function schemaProblem(schema: JsonObject): string | undefined {
  const { pattern, patternProperties } = schema;
  const patterns = [
    ...(pattern === undefined ? [] : [asText(pattern)]),
    // One of these may rightly take every key.
    ...Object.keys(isObject(patternProperties) ? patternProperties : {}).map((key) => `${key}|^`),
  ];
  const problem = patterns
    .map((source) => regExpProblem(withStandIns(source), (each) => new RegExp(each, 'u')))
    .find(Boolean);
  return schemaKeywordProblem(schema) ?? (problem && `has a pattern that ${problem}`);
}
