// One trial, from start to stop. Shared replies, conversations, attacks, monitors and replay plug in as extensions.

import { signsOf } from '../../analysis/causes/signs.ts';
import { HarnessError } from '../../core/errors.ts';
import type { Breakage } from '../../core/service.ts';
import type { Step } from '../../core/step.ts';
import type { Trial } from '../../core/trial.ts';
import { endingOf, grade } from '../../grade/grade.ts';
import { redactedSteps } from '../../record/spool.ts';
import { conditionMet } from '../../spec/under.ts';
import type { PlannedTrial } from '../plan/trials.ts';
import { runAgent } from './agent.ts';
import { blameBrokenChecks, checksBreakAgain } from './blame.ts';
import { bypassedFixtures } from './bypassed-fixtures.ts';
import { runChecks } from './checks.ts';
import { confidenceOf } from './confidence.ts';
import {
  type RunContext,
  readInitialState,
  startEnvironment,
  startServices,
  stopTrial,
  type TrialContext,
  type TrialStart,
  withTask,
} from './context.ts';
import { type Controls, readStartDigests } from './controls.ts';
import { type AgentRun, combine, type Findings, type Hooks } from './extension.ts';
import { attack } from './extensions/attack.ts';
import { conversation } from './extensions/conversation/conversation.ts';
import { monitor } from './extensions/monitor.ts';
import { replay } from './extensions/replay.ts';
import { sharedReplies } from './extensions/shared-replies.ts';
import { solution } from './extensions/solution.ts';
import { ModelBill } from './model-bill.ts';
import type { Slot } from './slot.ts';
import { gatherStrayFiles, watchInPlace } from './stray-files.ts';
import { blankTrial, requireDiskSpace, summaryOf } from './summary.ts';

export interface TrialRecord {
  trial: Trial;
  steps: Step[];
  /** Why no other trial should be tried, if so. */
  fatal?: string;
}

/** Each gives nothing for a trial that does not use it. The first is nearest to the services and the checks. */
const extensions = [sharedReplies, conversation, attack, monitor, replay, solution];

/** Runs one planned trial on fresh services, and grades it. If `signal` aborts, the record means nothing: drop it. */
export async function runTrial(
  planned: PlannedTrial,
  attempt: number,
  { run, slot, controls }: { run: RunContext; slot: Slot; controls: Controls },
  signal: AbortSignal,
): Promise<TrialRecord> {
  const bill = new ModelBill(run.models);
  const given = { planned, run, slot, models: bill.models, bill, signal };
  const newHooks = (): Hooks => combine(extensions.map((extension) => extension(given)));
  const blank = blankTrial(planned, attempt);
  try {
    const afterTrial = await controls.before(given);
    const { steps, fatal, task, checksBroke } = await runAndGrade(given, newHooks(), blank);

    // These may start fresh services of their own, so they wait until the trial's have stopped.
    const trial = checksBroke ? await blameBrokenChecks(blank, task, newHooks().adjust(given)) : blank;
    Object.assign(trial, bill.summary());
    await afterTrial(trial);

    const { outcome, severity, input } = trial;
    const condition = conditionMet(planned.task, planned.key);
    trial.signs = signsOf({ outcome, severity, input, condition }, steps);
    return { ...run.redact({ trial, fatal: fatal ?? bill.fatal }), steps: redactedSteps(steps, run.redact) };
  } catch (error) {
    if (!(error instanceof HarnessError)) throw error;
    const { startedAt } = blank;
    const trial = { ...blankTrial(planned, attempt, error.message), startedAt, ...bill.summary() };
    requireDiskSpace(trial, given);
    return run.redact({ trial, steps: [], fatal: bill.fatal });
  }
}

/** Fills in `trial`. */
async function runAndGrade(start: TrialStart, hooks: Hooks, trial: Trial) {
  // 1. Start the environment and the services, and note the state that the agent will start from.
  const context = await startEnvironment(hooks.adjust(start));
  try {
    const writtenInPlace = watchInPlace(context);
    await startServices(context);
    const startDigests = await readStartDigests(context);
    const initialState = await readInitialState(context);

    // 2. Run the agent behind the gateway.
    const agent = await runAgent(context, hooks);

    // 3. Gather the evidence, and put the checks to it.
    const stray = gatherStrayFiles(context, writtenInPlace);
    agent.addChanges(stray.changes);
    const unseenFiles = [...stray.unseen, ...bypassedFixtures(context)];
    const findings = await hooks.review(agent, context, (goal) => runChecks(agent, goal));
    const breakages = await breakagesOf(agent, findings, unseenFiles, context);
    const confidence = await confidenceOf(agent, context);

    // 4. Grade.
    const { checks, gaveUp } = findings;
    const graded = grade({ ending: endingOf(agent.result, breakages, checks), checks, gaveUp });

    // 5. Record.
    Object.assign(
      trial,
      graded,
      { confidence },
      summaryOf(agent, findings, initialState, context),
      startDigests,
    );
    const late = context.slot.gateway.lateCalls.take();
    if (late.length > 0) trial.diagnostics = [...(trial.diagnostics ?? []), ...late];
    requireDiskSpace(trial, context);
    return {
      steps: agent.steps,
      fatal: breakages.find(({ fatal }) => fatal)?.reason,
      task: findings.task,
      checksBroke: await checksBreakAgain(trial, agent.steps, withTask(context, findings.task)),
    };
  } finally {
    // 6. Stop.
    await stopTrial(context);
  }
}

/** What went wrong that was not the agent's doing. The first that counts gives the trial's reason. */
async function breakagesOf(
  agent: AgentRun,
  findings: Findings,
  unseenFiles: readonly string[],
  { services }: TrialContext,
): Promise<(Breakage & { by: 'service' | 'harness' })[]> {
  const ours = (reasons: readonly string[] = []) =>
    reasons.map((reason) => ({ reason, survivable: false, by: 'harness' as const }));
  const ofServices = findings.serviceBreakages ?? (await services.breakages(agent.steps, agent));
  return [
    ...ours(findings.errors),
    ...ours(agent.errors),
    ...agent.unserved.map((breakage) => ({ ...breakage, by: 'harness' as const })),
    // An agent that failed has failed, whatever the checks could not see.
    ...ours(agent.result.ending === 'answered' ? [...agent.unseen, ...unseenFiles] : []),
    ...ofServices.map((breakage) => ({ ...breakage, by: 'service' as const })),
    ...ours(findings.untested),
  ];
}
