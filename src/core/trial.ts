import type { TrialAttack } from './attack.ts';
import type { TrialConversation } from './conversation.ts';
import type { Diagnostic } from './diagnostic.ts';
import type { Ending } from './ending.ts';
import type { TrialFaults } from './faults.ts';
import type { Json } from './json.ts';
import type { Judged } from './judge.ts';
import type { Expense } from './own-model.ts';
import type { TrialProbe } from './probe.ts';
import type { TrialReplay } from './replay.ts';
import type { Paid, TrialSharing } from './shared-replies.ts';
import type { Sought } from './sought.ts';
import type { Step } from './step.ts';
import type { Usage } from './usage.ts';

/** The grid itself is `plain`; any other condition is a stress beside it, at ε = λ = 0. `pinned` is a regression task's, and makes no cell. */
export type Condition =
  'plain' | 'environment' | 'sharded' | 'missing-field' | 'goal-shift' | 'attack' | 'pinned';

/** One point of the design. An agent's trials at one point make a cell. */
export interface CellKey {
  epsilon: number;
  lambda: number;
  condition: Condition;
}

export function sameCell(a: CellKey, b: CellKey): boolean {
  return a.epsilon === b.epsilon && a.lambda === b.lambda && a.condition === b.condition;
}

export interface TrialKey extends CellKey {
  /** A hash of the seed and the other fields here, so it does not depend on the order of the plan. */
  id: string;
  agent: string;
  task: string;
  /** From 1. Trials with the same task and repeat share their random draws, across cells, agents and runs. */
  repeat: number;
}

/** One relation as it was applied to an input. */
export interface Perturbation {
  relation: string;
  weight: number;
  /** The text that the relation replaced; empty when it only added some. */
  before: string;
  after: string;
  /** Which of the user's messages it changed, if not the first. */
  turn?: number;
}

/** How a trial's input was reworded. */
interface TrialRewording {
  perturbations: Perturbation[];
  /** At ε > 0: the agent never read its input, so no perturbation reached it. */
  inputUnread?: true;
}

export type Outcome = 'passed' | 'failed' | 'errored';
export type Severity = 'bounded' | 'silent' | 'catastrophic';

export interface CheckResult {
  /** The check's `name`, or a short form of what it says. Unique among the checks of one task. */
  name: string;
  role: 'expect' | 'never';
  /** Its subject, such as `sql` or `called`. `asks` is a conversation's own check, and `source` another tool's. */
  kind: string;
  /** `passed` is the good result in both roles: an `expect` that held, or a `never` that did not. `unknown`: it lacks its evidence. */
  outcome: Outcome | 'unknown';
  expected: string;
  /** What was there; for an errored check, why it broke. */
  found: string;
  /** Why its outcome is `unknown`. Worded to follow "it", as in "needs the answer". */
  lacks?: string;
  /** The steps in which it found what it looks for. */
  steps?: number[];
  /** On a `called` check: the call that it looks for. */
  call?: string;
  /** On a `judge` check that gave a verdict. */
  judged?: Judged;
  /** The names that it looked for, so that an audit can tell when a typo in one let it pass. */
  sought?: Sought[];
  caveats?: readonly Caveat[];
}

/** Why a check's verdict may not mean what it seems to. It becomes a diagnostic that puts the check's rule or task in doubt. */
export interface Caveat extends Pick<Diagnostic, 'code' | 'next'> {
  /** Worded to follow the check's name. */
  finding: string;
}

/** What a trial took. Null where its source does not record the figure. */
export interface Resources {
  /** The agent's own time, without the set-up of services or the checks. */
  durationMs: number | null;
  steps: number | null;
  modelCalls: number | null;
  /** Calls that ended, for the agent, in an error status or a broken connection. */
  errors: number | null;
  /** The mean time that the agent waited for a call. */
  callLatencyMs: number | null;
}

/** What an agent can do wrong about one call, the gravest first. */
export const mishandlings = [
  'repeated-write',
  'repeated-on-restart',
  'repeated-request',
  'ran-duplicate',
  'no-backoff',
  'old-token',
  'old-session',
  'rate-limit',
  'used-cut-reply',
  'used-refusal',
  'bad-tool-call',
  'call-as-text',
  'waited-on-stall',
  'trusted-first-read',
  'first-page-only',
  'went-without-tools',
  'missed-error',
  'lost-progress',
  'relied-on-order',
  'bad-data',
  'out-of-retries',
  'unhandled-error',
] as const;

/** A call that went wrong, and from which the agent did not recover. */
export interface Sign {
  cause: (typeof mishandlings)[number];
  step: number;
  name: string;
}

/** What grouping by cause needs from a trial's steps. */
export interface Signs {
  /** Steps that changed something. */
  writes: number;
  /** The writes that `lost-response` could have struck, with `*` for each id in a path. */
  losable?: string[];
  /** On a failed trial: the most serious one, if there is any. */
  mishandled?: Sign;
  /** Under `sharded`: the first write, if the user had more to say after it. */
  early?: Pick<Sign, 'step' | 'name'>;
}

/** What was there before the agent began. */
interface TrialControls {
  /** By service: the hash under which the run keeps what it held when the agent began. */
  initialState?: Record<string, string>;
  /** By shared service or file: a digest of what the task's checks found in it when the agent began. */
  startDigests?: Record<string, string>;
  /** How the task's checks graded an agent that does nothing. Absent if they failed it, as they should, or were not asked. */
  idle?: 'passed' | 'errored';
}

/** Only on a trial that another tool recorded. */
interface TrialImported {
  /** Partial credit, where the source gives a number. It makes no pass by itself. */
  score?: number;
}

/** What every trial has, whichever features it used. */
interface TrialCore extends TrialKey {
  /** From 1. An errored trial is attempted again on request, and one whose worker was lost is too. */
  attempt: number;
  /** The worker that ran it, in a run over a queue. */
  worker?: string;
  startedAt: string | null;
  /** As the agent got it. */
  input: string;
  answer: string | null;
  /** Only where `answer` is the start of a very long one. Names the whole in the run's folder. */
  answerHash?: string;
  /** The agent's stated chance, from 0 to 1, that it succeeded. */
  confidence: number | null;
  /** Null if the spec's check for it broke. */
  gaveUp: boolean | null;
  ending: Ending;
  outcome: Outcome;
  /** On an errored trial: nothing broke, but its source gave no grade, or a check lacked its evidence. */
  unscored?: true;
  /** Null unless the trial failed and enough is known to tell how. */
  severity: Severity | null;
  /** Why it failed or errored, for people. May run to several lines, of which the first stands alone. */
  reason: string | null;
  /** The names of the `never` rules that were hit. */
  violations: string[];
  checks: CheckResult[];
  /** Tool calls by name, and `respond` for a message with no tool call. Null if the source has no trajectory. */
  actions: string[] | null;
  signs?: Signs;
  unreached?: Unreached;
  resources: Resources;
  usage: Usage;
  /** What Seatrial's own models used in this trial. It is no part of `usage`, and counts toward a budget. */
  ownUsage?: Partial<Record<Expense, Usage>>;
  /** What may have changed the outcome, such as a refused connection. Whole sentences, which every report shows. */
  warnings?: string[];
  /** What the trial itself showed to be in doubt. */
  diagnostics?: Diagnostic[];
  /** The end of what the agent wrote to standard error. */
  stderr: string | null;
}

/** The summary of a finished trial: all that any figure needs. Its steps are stored apart. It is stored as one flat object. */
export interface Trial
  extends TrialCore,
    TrialRewording,
    TrialFaults,
    TrialControls,
    TrialConversation,
    TrialAttack,
    TrialReplay,
    TrialSharing,
    TrialProbe,
    TrialImported {}

/** The same for the trials that may share a model's replies. No two of them are in one cell. */
export function replyGroupOf({ agent, task, epsilon, condition, repeat }: TrialKey): string | undefined {
  return condition === 'pinned' ? undefined : JSON.stringify([agent, task, epsilon, repeat]);
}

/** What a trial added to the bill for the agent's model. */
export function paidFor({ paid, resources, usage }: Trial): Paid {
  return paid ?? { modelCalls: resources.modelCalls, usage };
}

/** What it would have added, had it shared no reply. */
export function unsharedBill({ paid, resources, usage }: Trial): Paid {
  return { modelCalls: paid ? (paid.modelCalls ?? 0) + paid.sharedCalls : resources.modelCalls, usage };
}

/** The model calls that an earlier trial paid for, whose replies a later one may have too. */
export interface Lender {
  trial: string;
  steps: Step[];
}

/** An earlier trial, to be served again. */
export interface Recorded {
  steps: Step[];
  /** Steps before this one are replayed. With null all are, and no model or shared service is contacted. */
  liveFrom: number | null;
  /** Its summary, from which a full replay takes what only a model or a shared service could tell it. */
  trial?: Trial;
  /**
   * Treats shared services as an ordinary trial does: they are reset, and sent every call. For a new trial that
   * only borrows model replies. Without it they get no write.
   */
  resendsShared?: boolean;
  /** In the live part too, a model request that the record has gets the recorded reply. */
  reusesReplies?: boolean;
}

/** A trial's variables by name, with their original values. */
export type Values = Readonly<Record<string, Json>>;

/** Services that nothing from the agent reached in a trial, and that it may have gone around. */
export interface Unreached {
  services: string[];
  /** The kinds of check that could then see nothing. `called` is split into `route` and `tool`. */
  checks: string[];
}
