import type { z } from 'zod';
import type { Problem } from '../../core/errors.ts';
import type { Json } from '../../core/json.ts';
import type { Judged } from '../../core/judge.ts';
import type { Model } from '../../core/own-model.ts';
import type { FileUse } from '../../core/schemas.ts';
import type { Redact } from '../../core/secrets.ts';
import type { Ability, Service } from '../../core/service.ts';
import type { Sought } from '../../core/sought.ts';
import type { Step } from '../../core/step.ts';
import type { Scope } from '../../core/template.ts';
import type { Files } from '../../env/environment.ts';
import type { Child } from '../../env/sandbox/child.ts';
import type { Launch } from '../../env/sandbox/supervisor.ts';
import type { Gap, Need } from './evidence.ts';
import type { Matcher } from './matchers.ts';

/** A trial once its agent is done, as checks see it. */
export interface Evidence {
  task: string;
  input: string;
  /** Trimmed. */
  answer: string;
  steps: readonly Step[];
  /** `${trial.dir}` */
  dir: string;
  specDir: string;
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
  /** Whether programs run in a sandbox. */
  confined: boolean;
  /** `models.judge`, where it may be asked, and what keeps secrets from it. @internal */
  judge?: { model: Model; redact: Redact };
  /** What the record of a finished trial cannot show. @internal */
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
  /** The check does not hold, whatever its matcher says. */
  vetoed?: boolean;
  /** No verdict can be had. That fails an `expect`, and is an error for a `never`: neither may pass on it. */
  unsure?: boolean;
  /** @internal */
  judged?: Judged;
  /** @internal */
  sought?: Sought[];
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
