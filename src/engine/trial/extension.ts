import type { AgentResult } from '../../agents/agent-kind.ts';
import type { TrialAttack } from '../../core/attack.ts';
import type { StepChange } from '../../core/change.ts';
import type { Diagnostic } from '../../core/diagnostic.ts';
import type { FaultCounts } from '../../core/faults.ts';
import type { Message } from '../../core/model.ts';
import type { TrialReplay } from '../../core/replay.ts';
import type { AgentTurn, Breakage } from '../../core/service.ts';
import type { Step } from '../../core/step.ts';
import type { Scope } from '../../core/template.ts';
import type { CheckResult, Trial } from '../../core/trial.ts';
import type { Stressor } from '../../gateway/faults/injector.ts';
import type { Traffic } from '../../gateway/traffic.ts';
import type { Task } from '../../spec/spec.ts';
import type { TrialContext, TrialStart } from './context.ts';

/**
 * A feature that changes how a trial goes, such as an attack. It is made afresh for each trial, and its hooks are
 * called in this order. `run-trial.ts` lists the extensions.
 */
export type Extension = Partial<Hooks>;

export interface Hooks {
  /** Changes what the trial starts with. */
  adjust(start: TrialStart): TrialStart;
  /** Wraps what stands between the agent and the services. They are up, and the agent has yet to start. */
  intercept(inner: Stressor, context: TrialContext): Stressor | Promise<Stressor>;
  /** Gives the agent its turns, and returns the result of the last. Default: one turn, with the task's input. */
  takeTurns(session: Session, context: TrialContext): Promise<AgentResult>;
  /** Wraps the checks, which `check` runs, and adds what the feature found. */
  review(
    agent: AgentRun,
    context: TrialContext,
    check: (context: TrialContext) => Promise<Findings>,
  ): Promise<Findings>;
}

/** The extensions of one trial as one set of hooks. Each wraps those before it. */
export function combine(extensions: readonly (Extension | undefined)[]): Hooks {
  return extensions.reduce<Hooks>((inner, extension) => {
    if (!extension) return inner;
    const { adjust, intercept, review } = { ...plain, ...extension };
    return {
      adjust: (start) => adjust(inner.adjust(start)),
      intercept: async (stressor, context) => intercept(await inner.intercept(stressor, context), context),
      takeTurns: extension.takeTurns ?? inner.takeTurns,
      review: (agent, context, check) => review(agent, context, (goal) => inner.review(agent, goal, check)),
    };
  }, plain);
}

const plain: Hooks = {
  adjust: (start) => start,
  intercept: (inner) => inner,
  takeTurns: ({ input, replyTo }) => replyTo([{ role: 'user', content: input }]),
  review: (_agent, context, check) => check(context),
};

/** The agent, connected to the gateway and ready for its turns. */
export interface Session {
  /** The user's first message. */
  input: string;
  /** References here lead to the gateway. */
  scope: Scope;
  traffic: Traffic;
  /** Takes one turn, on the last of the messages. The result's `stderr` is that of all turns so far. */
  replyTo(messages: Message[]): Promise<AgentResult>;
}

/** What the agent did in all of its turns. */
export interface AgentRun extends AgentTurn {
  input: string;
  result: AgentResult;
  steps: Step[];
  /** Adds to the steps what the agent changed without a call. */
  addChanges(changes: StepChange[]): void;
  /** At ε > 0: whether the agent read its input in no turn. */
  inputUnread: boolean;
  faultCounts: FaultCounts;
  /** The places in `faults.use` of those that applied to some call. */
  faultsInReach: number[];
  /** What went wrong in the gateway. */
  errors: string[];
  /** The connections that the gateway failed to serve. */
  unserved: Breakage[];
  /** Why the checks may not see all that the agent wrote. */
  unseen: string[];
  warnings: string[];
  diagnostics: Diagnostic[];
  /** The tools inside the agent that were found to call no service. */
  selfContained: string[];
}

/** What the checks and the extensions found. */
export interface Findings {
  /** The task that was checked, which is a new one once a user has changed the request. */
  task: Task;
  checks: CheckResult[];
  gaveUp: boolean | null;
  warnings: string[];
  /** Why an extension could not do its work. The trial is then errored. */
  errors?: string[];
  /** Why the agent was not really tested. The trial is then errored too, but any other reason is given first. */
  untested?: string[];
  /** Takes the place of what the services themselves report. */
  serviceBreakages?: Breakage[];
  /** Each feature's part of the trial's summary. */
  conversation?: Pick<Trial, 'conversation' | 'perturbations'>;
  attack?: TrialAttack;
  replay?: TrialReplay;
}
