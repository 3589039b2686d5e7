import { messageOf } from '../../core/errors.ts';
import { asText, type Json, parseJson } from '../../core/json.ts';
import type { Sought } from '../../core/sought.ts';
import { expandJson, lookUp, type Placeholder, placeholdersIn } from '../../core/template.ts';
import { clipped, unfolded } from '../../core/text.ts';
import { milliseconds, within } from '../../core/time.ts';
import type { CheckResult } from '../../core/trial.ts';
import { TimeLimitError } from '../../core/user-code.ts';
import {
  type Check,
  type CheckKind,
  describeCheck,
  type Evidence,
  evidenceWith,
  gapsInSteps,
  gapUnder,
  kindOf,
  longestFound,
  type Need,
  type Observation,
  type Question,
  unknownFor,
} from './check.ts';
import { hollowPass } from './hollow-pass.ts';
import { filledIn, type Matcher, match, matcherOf, subschemasOf } from './matchers.ts';
import { nearMiss } from './near-miss.ts';
import { soughtByMatcher } from './sought.ts';

/** The time limit for a check, added to its own `timeout` if it has one. */
const checkLimitMs = 90_000;
/** A judge's model has a timeout and retries of its own. */
const judgeLimitMs = 3_600_000;

/** Never rejects: a check that breaks is a result of its own, neither a pass nor a failure. */
export async function evaluate(
  check: Check,
  role: Question['role'],
  kinds: readonly CheckKind[],
  evidence: Evidence,
): Promise<CheckResult> {
  // What must never be said must not be said in any turn of a conversation.
  const replies = role === 'never' ? evidence.steps.filter(({ kind }) => kind === 'reply') : [];
  if (replies.length > 0 && ('command' in check || 'module' in check))
    return evaluateCode(check, replies, kinds, evidence);
  let broken: CheckResult | undefined;
  const sought: Sought[] = [];
  for (const { index, arguments: said } of 'answer' in check ? replies : []) {
    const result = await evaluateOnce(check, role, kinds, evidenceWith(evidence, { answer: asText(said) }));
    if (result.outcome === 'failed')
      return { ...result, found: `${result.found} at step ${index}`, steps: [index] };
    sought.push(...(result.sought ?? []));
    if (result.outcome !== 'passed') broken ??= { ...result, found: `at step ${index}, ${result.found}` };
  }
  const last = await evaluateOnce(check, role, kinds, evidence);
  if (last.outcome !== 'passed') return last;
  return broken ?? (sought.length > 0 ? { ...last, sought: [...sought, ...(last.sought ?? [])] } : last);
}

/** A `never` check in the user's code. It may not read the answer at all, so only a hit that the last reply lacks is put down to a step. */
async function evaluateCode(
  check: Check,
  replies: Evidence['steps'],
  kinds: readonly CheckKind[],
  evidence: Evidence,
): Promise<CheckResult> {
  let verdict = await evaluateOnce(check, 'never', kinds, evidence);
  if (verdict.outcome !== 'passed') return verdict;
  for (const { index, arguments: said } of replies) {
    const answer = asText(said).trim();
    if (answer === evidence.answer) continue;
    const result = await evaluateOnce(check, 'never', kinds, evidenceWith(evidence, { answer }));
    if (result.outcome === 'failed')
      return { ...result, found: `${result.found} at step ${index}`, steps: [index] };
    // Code that was written for the last reply may break on another, which is no fault of the agent's.
    if (result.outcome !== 'passed')
      verdict = { ...result, outcome: 'unknown', found: `at step ${index}, ${result.found}` };
  }
  return verdict;
}

async function evaluateOnce(
  check: Check,
  role: Question['role'],
  kinds: readonly CheckKind[],
  evidence: Evidence,
): Promise<CheckResult> {
  const kind = kindOf(check, kinds);
  const written = matcherOf(check);
  const said = describeCheck(expandJson(check as Json, evidence.scope) as Check, kind);
  const expected = `${role === 'never' ? 'never: ' : ''}${withMeaning(said, check, kind)}`;
  const result = (outcome: CheckResult['outcome'], found: string): CheckResult => ({
    name: check.name ?? said,
    role,
    kind: kind.subject,
    outcome,
    expected: clipped(expected, 1000),
    found: clipped(found, longestFound),
  });

  const gaps = [...(evidence.gaps ?? []), ...gapsInSteps(evidence.steps)];
  const needs = kind.reads?.(check, role) ?? [];
  const absent = gaps.find(({ of, total }) => total && needs.includes(of));
  if (absent) return unknownFor(result('unknown', ''), absent.reason);
  const seen = kind.reads || gaps.length === 0 ? evidence : noting(needs, evidence);

  try {
    const blank = blankIn(check, role, (placeholder) => lookUp(placeholder, evidence.scope));
    if (blank)
      return result(
        'unknown',
        `${blank.written} is blank, so "${blank.key}" would match too much or nothing`,
      );
    const matcher = written && filledIn(written, evidence.scope);
    const ownMs = typeof check.timeout === 'string' ? milliseconds(check.timeout) || 0 : 0;
    const limitMs = 'judge' in check ? judgeLimitMs : checkLimitMs + ownMs;
    const observing = kind.observe(check, seen, { role, service: check.service, matcher });
    const observation =
      observing && 'then' in observing
        ? (await within(observing, limitMs, evidence.signal))?.value
        : observing;
    if (!observation) return result('errored', `it gave no result in ${limitMs / 1000}s`);

    const found = observation.found ?? shown(observation.value, matcher);
    const verdict = verdictOn(observation, matcher);
    const mismatch = typeof verdict === 'string' && !kind.agentMade ? verdict : undefined;
    const passes = (verdict === true) === (role === 'expect');
    const doubt =
      observation.unclear ??
      mismatch ??
      (verdict === true ? undefined : nearMiss(observation, matcher, role)) ??
      (passes && !observation.vetoed
        ? hollowPass({ added: kind.lists, ...observation }, matcher, role)
        : undefined);
    // The rule is unclear, and nothing broke, so the trial keeps its grade.
    if (role === 'never' && doubt && !observation.unsure) return result('unknown', `${found}: ${doubt}`);
    if (observation.unsure || doubt)
      return result(role === 'never' ? 'errored' : 'failed', doubt ? `${found}: ${doubt}` : found);
    const outcome = passes ? 'passed' : 'failed';
    const { steps = [], call, judged, value, caveats = [], lacks: reason } = observation;
    if (reason) gaps.push(...needs.map((of) => ({ of, reason })));
    const gap = gapUnder(check, { role, outcome }, { needs, lists: kind.lists }, gaps);
    if (gap) return unknownFor(result('unknown', ''), gap.reason);
    const sought = [
      ...(observation.sought ?? []),
      ...soughtByMatcher({ role, matcher }, value, evidence.steps),
    ];
    return {
      ...result(outcome, found),
      ...(steps.length > 0 && { steps }),
      ...(call && { call }),
      ...(judged && { judged }),
      ...(sought.length > 0 && { sought }),
      ...(caveats.length > 0 && { caveats }),
    };
  } catch (error) {
    return result(error instanceof TimeLimitError ? 'unknown' : 'errored', messageOf(error));
  }
}

/** What it means for the check to hold, in a line. */
export function expectationOf(check: Check, kinds: readonly CheckKind[], scope: Evidence['scope']): string {
  const kind = kindOf(check, kinds);
  return withMeaning(describeCheck(expandJson(check as Json, scope) as Check, kind), check, kind);
}

function withMeaning(said: string, check: Check, { expects }: CheckKind): string {
  return expects && !matcherOf(check) ? `${said} (${expects})` : said;
}

/** For a kind that declares no needs: the same evidence, which adds to `needs` whatever is read of it. */
function noting(needs: Need[], evidence: Evidence): Evidence {
  const noted = (key: 'answer' | 'steps', need: Need): PropertyDescriptor => ({
    get: () => needs.push(need) && evidence[key],
  });
  return Object.create(evidence, { answer: noted('answer', 'answer'), steps: noted('steps', 'tool-calls') });
}

/** Text that holds a JSON object or list goes unquoted, unless it was to equal a text, where every blank counts. */
function shown(value: Json | undefined, matcher: Matcher | undefined): string {
  const isExact = matcher?.name === 'equals' && typeof matcher.operand === 'string';
  const holdsJson = typeof value === 'string' && /^\s*[[{]/.test(value) && parseJson(value) !== undefined;
  return holdsJson && !isExact ? unfolded(value) : (JSON.stringify(value) ?? 'nothing');
}

function verdictOn({ value, holds, vetoed }: Observation, matcher: Matcher | undefined): boolean | string {
  if (vetoed) return false;
  if (!matcher) return holds;
  if (matcher.name === 'exists') return holds === matcher.operand;
  return value !== undefined && match(matcher, value);
}

/** The keys of a check that say what to look for, or where. A blank in one makes it match everything or nothing. */
const patternKeys = [
  ...['contains', 'matches', 'count', 'atLeast', 'atMost'],
  ...['called', 'before', 'after', 'wrote', 'except'],
  ...['answer', 'file', 'redis', 's3', 'http'],
];

/** An exact value may be blank. Under `never` that leaves a rule that guards nothing, and no failure shows it. */
const valueKeys = ['contains', 'equals', 'with', 'sql'];

/** The first placeholder in a pattern of the check whose value is blank, with the key that it is under. */
export function blankIn(
  check: Readonly<Record<string, Json | undefined>>,
  role: 'expect' | 'never',
  valueFor: (placeholder: Placeholder) => Json | undefined,
): { key: string; written: string } | undefined {
  if (placeholdersIn(check as Json).length === 0) return undefined;
  const keys = [
    ...patternKeys.filter((key) => key !== 'contains' || typeof check.contains === 'string'),
    // A module's `with` holds its own options, which may be blank.
    ...(role === 'never' && !('module' in check) ? valueKeys : []),
  ];
  const patterns = [
    ...keys.map((key) => ({ key, pattern: check[key] })),
    ...subschemasOf(check.schema).map(({ pattern }) => ({ key: 'schema', pattern })),
  ];
  for (const { key, pattern } of patterns) {
    const blank = pattern && placeholdersIn(pattern).find((each) => isBlank(valueFor(each)));
    if (blank) return { key, written: blank.type === 'variable' ? `{{${blank.name}}}` : `\${${blank.name}}` };
  }
  return undefined;
}

function isBlank(value: Json | undefined): boolean {
  if (typeof value === 'string') return value.trim() === '';
  return value === null || (typeof value === 'object' && Object.keys(value).length === 0);
}
