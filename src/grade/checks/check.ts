import type { z } from 'zod';
import type { Problem } from '../../core/errors.ts';
import { asText, type Json } from '../../core/json.ts';
import type { Judged } from '../../core/judge.ts';
import type { Model } from '../../core/own-model.ts';
import type { Harm } from '../../core/run.ts';
import type { FileUse } from '../../core/schemas.ts';
import type { Redact } from '../../core/secrets.ts';
import type { Ability, Service } from '../../core/service.ts';
import type { Sought } from '../../core/sought.ts';
import type { Step } from '../../core/step.ts';
import type { Scope } from '../../core/template.ts';
import type { Caveat, CheckResult } from '../../core/trial.ts';
import type { Environment, Files } from '../../env/environment.ts';
import type { TrialPython } from '../../env/python/trial-python.ts';
import type { Child } from '../../env/sandbox/child.ts';
import type { Launch } from '../../env/sandbox/supervisor.ts';
import { describeMatcher, type Matcher, matcherOf } from './matchers.ts';

/** One subject, its options, and at most one matcher. */
export type Check = { name?: string; service?: string; harm?: Harm } & Record<string, Json | undefined>;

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

/** A trial once its agent is done, as checks see it. */
export interface Evidence {
  task: string;
  input: string;
  /** Trimmed. */
  answer: string;
  /** The reply that the answer was picked from. @internal */
  sent?: string;
  steps: readonly Step[];
  /** `${trial.dir}` */
  dir: string;
  specDir: string;
  /** The folder of this machine that the agent worked in a copy of. @internal */
  copiedFrom?: string;
  /** The agent's writes to services whose changes are not recorded. @internal */
  unwatchedWrites?: readonly Step[];
  /** References here lead to the services themselves, past the gateway. */
  scope: Scope;
  /** For the programs that checks run. */
  env(): Record<string, string>;
  /** For each service whose first state is known: its tables then, if it is a database. */
  tables: Readonly<Record<string, readonly string[] | undefined>>;
  /** The named service, or else the only one with the ability. */
  service(ability: Ability, name?: string): Service;
  /** Starts a program in the trial's environment. */
  start(launch: Launch): Promise<Child>;
  /** The trial's files. @internal */
  files: Files;
  /** Loads a user's function so that it shares its imports with this trial's module services. @internal */
  importFunction?<Argument>(specifier: string, dir: string): Promise<(argument: Argument) => unknown>;
  /** A live trial's Python processes. @internal */
  python?: TrialPython;
  /** @internal */
  checkContainer?: Environment['checkContainer'];
  /** Whether programs run in a sandbox. */
  confined: boolean;
  /** Whether they run in a container. Every path is then the container's, and the trial's own. @internal */
  inContainer?: boolean;
  /** For a container: it gains a host for each connection that a check is refused. @internal */
  refusedHosts?: readonly string[];
  /** For a container: makes a copy of `dir` on this machine, and gives its path. @internal */
  localCopy?(): Promise<string>;
  /** `models.judge`, where it may be asked, and what keeps secrets from it. @internal */
  judge?: { model: Model; redact: Redact };
  /** What the record of a finished trial cannot show. Absent for a live trial. @internal */
  gaps?: readonly Gap[];
  signal: AbortSignal;
}

/** How a subject is being asked about. */
export interface Question {
  role: 'expect' | 'never';
  service: string | undefined;
  matcher: Matcher | undefined;
}

export interface Observation {
  /** What matchers see. Undefined when nothing is there. */
  value: Json | undefined;
  /** The verdict when there is no matcher, and what `exists` asks about. */
  holds: boolean;
  /** How to show what was there, where the value alone would not do. */
  found?: string;
  /** The steps in which it was found. */
  steps?: number[];
  /** @internal */
  call?: string;
  /** True if the value is a list or a count of things, and the agent added some. @internal */
  added?: boolean;
  /** The check does not hold, whatever its matcher says. */
  vetoed?: boolean;
  /** The check cannot tell. That fails an `expect`, and is an error for a `never`: neither may pass on it. */
  unsure?: boolean;
  /** Why the matcher can be read in two ways here. That fails an `expect`, and leaves a `never` unknown. @internal */
  unclear?: string;
  /** @internal */
  judged?: Judged;
  /** @internal */
  sought?: Sought[];
  /** @internal */
  caveats?: Caveat[];
  /** What it could not look into, worded to follow "it". The check is `unknown`, unless what it did find settles it. @internal */
  lacks?: string;
}

type Options<Shape extends z.ZodRawShape> = z.output<z.ZodObject<Shape>>;

export interface CheckKind<Shape extends z.ZodRawShape = z.ZodRawShape> {
  /** The key that picks this kind. It is one of `options`. */
  subject: string;
  options: Shape;
  /** Default: optional. */
  matcher?: 'required' | 'none';
  /** True if the agent makes the value. A value of the wrong type is then the agent's miss, and not a broken check. */
  agentMade?: boolean;
  /** What it means to hold with no matcher, as in "a row". */
  expects?: string;
  /** Which services it can be asked of, by what they can do. */
  needs?(options: Options<Shape>): Ability[];
  /** The evidence that it needs, without which it gives `unknown`. Default: the answer and the calls, if it looks at them. */
  reads?(options: Options<Shape>, role: Question['role']): Need[];
  /** True if its value lists what it found, so that more evidence could only add to it. */
  lists?: boolean;
  /** True if it looks at every such service at once, and so need not be told which. */
  spansServices?: boolean;
  /** A few words for the subject, as in `called POST /refunds`. Default: the key and its value. */
  describe?(options: Options<Shape>): string;
  /** Mistakes that can be seen before a run. */
  problems?(options: Options<Shape>, matcher: Matcher | undefined): Problem[];
  files?(options: Options<Shape>): FileUse[];
  /** `options` still hold their placeholders: each kind knows how its own are safely filled in. A throw is a check error. */
  observe(
    options: Options<Shape>,
    evidence: Evidence,
    question: Question,
  ): Observation | Promise<Observation>;
}

/**
 * Gives a check's functions the types of its options.
 *
 * @example
 * const words = defineCheck({
 *   subject: 'words',
 *   options: { words: z.literal(true) },
 *   observe: (_options, { answer }) => ({ value: answer.split(/\s+/).length, holds: answer !== '' }),
 * });
 */
export function defineCheck<Shape extends z.ZodRawShape>(kind: CheckKind<Shape>): CheckKind<Shape> {
  return kind;
}

/** The same evidence with some parts replaced. A record reads its parts only when asked, so it must not be spread. */
export function evidenceWith(evidence: Evidence, parts: Partial<Evidence>): Evidence {
  return Object.create(evidence, Object.getOwnPropertyDescriptors(parts));
}

/** What a check can need of a trial, besides the state of its services. `tool-calls` go by name, and `requests` by route. */
export type Need =
  'answer' | 'tool-calls' | 'requests' | 'arguments' | 'changes' | 'live-service' | 'program' | 'judge';

export type Verdict = Pick<CheckResult, 'role' | 'outcome'>;

/** Something that a trial's evidence cannot show. A check that needs it gives `unknown`. */
export interface Gap {
  of: Need;
  /** It can follow "it": `needs the answer, which is not recorded`. */
  reason: string;
  /** True if none of it is there, so that the check is not even tried. */
  total?: true;
  /** For a gap that bears on only some of the checks with that need. */
  bearsOn?(check: Check, verdict: Verdict): boolean;
}

/** The result of a check that lacks its evidence. `reason` can follow "it". */
export function unknownFor(check: Omit<CheckResult, 'outcome' | 'found'>, reason: string): CheckResult {
  const { name, role, kind, expected } = check;
  return { name, role, kind, outcome: 'unknown', expected, found: `it ${reason}`, lacks: reason };
}

/** A model's reply that we could not read may have asked for any tool inside the agent. */
export function gapsInSteps(steps: readonly Step[]): Gap[] {
  const step = steps.find(({ unread }) => unread !== undefined);
  if (!step) return [];
  return [
    {
      of: 'tool-calls',
      reason: `needs every tool call, and ${step.name} had something that could not be read (${step.unread})`,
      // Calls to a service that the check names are seen on their way there.
      bearsOn: ({ service }) => service === undefined || service === step.service || step.service === null,
    },
  ];
}

/** The first gap that could change this verdict. `lists` is the check kind's. */
export function gapUnder<Own extends Gap>(
  check: Check,
  verdict: Verdict,
  { needs, lists }: { needs: readonly Need[]; lists?: boolean },
  gaps: readonly Own[],
): Own | undefined {
  if (lists && isSettled(check, verdict)) return undefined;
  // Code of the user's, or a judge, that finds fault with part of a trial would find it in the whole.
  const failureStands = !lists && verdict.outcome === 'failed' && !('answer' in check);
  return gaps.find(
    (gap) =>
      needs.includes(gap.of) && (gap.total || !failureStands) && (gap.bearsOn?.(check, verdict) ?? true),
  );
}

export function held({ role, outcome }: Verdict): boolean {
  return outcome === (role === 'expect' ? 'passed' : 'failed');
}

/** Whether the verdict rests on something that was found, so that a longer list would give the same. */
function isSettled(check: Check, verdict: Verdict): boolean {
  if ('before' in check || 'after' in check || verdict.outcome === 'errored') return false;
  const { name = 'exists', operand = true } = matcherOf(check) ?? {};
  const seeksNone = name === 'atMost' || (['exists', 'count'].includes(name) && !operand);
  return seeksNone
    ? !held(verdict)
    : ['exists', 'atLeast', 'contains', 'matches'].includes(name) && held(verdict);
}

/** A result shows this many characters of what its check found. */
export const longestFound = 2000;
