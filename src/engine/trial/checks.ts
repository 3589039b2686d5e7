import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import type { AgentResult } from '../../agents/agent-kind.ts';
import { extended } from '../../core/template.ts';
import type { CheckResult } from '../../core/trial.ts';
import { withAccepted } from '../../core/unread.ts';
import { localFolderOf } from '../../env/services/workspace/options.ts';
import type { Evidence } from '../../grade/checks/check.ts';
import { evaluate } from '../../grade/checks/evaluate.ts';
import { soundsLikeGivingUp } from '../../grade/checks/gave-up.ts';
import { unwatchedWrites } from '../../spec/services.ts';
import { inputText } from '../plan/input.ts';
import type { RoleCheck, TrialContext, TrialStart } from './context.ts';
import type { AgentRun, Findings } from './extension.ts';
import { serviceFor } from './served-app.ts';

/** Puts each check to what the agent left behind. */
export async function runChecks(agent: AgentRun, context: TrialContext): Promise<Findings> {
  const { result } = agent;
  const { spec, kinds } = context.run;
  const findings: Findings = { task: context.planned.task, checks: [], gaveUp: false, warnings: [] };
  // An agent that never ran can neither meet a check nor break a rule.
  if (result.ending === 'errored') return findings;
  const evidence = evidenceOf(agent, context);
  // One at a time, since a `command` check may change what is there.
  for (const check of checksOf(context)) findings.checks.push(await runCheck(check, evidence, context));

  if (result.ending !== 'answered') return findings;
  if (result.gaveUp || !spec.gaveUp)
    return { ...findings, gaveUp: result.gaveUp || soundsLikeGivingUp(evidence.answer) };
  const { outcome, found } = await evaluate(spec.gaveUp, 'expect', kinds.checks, evidence);
  if (outcome === 'passed' || outcome === 'failed') return { ...findings, gaveUp: outcome === 'passed' };
  // The trial keeps its outcome. Only failures depend on this check, so erroring them would raise the pass rate.
  const warning = `The "gaveUp" check broke, so a bounded failure cannot be told from a silent one: ${found.split('\n')[0]}`;
  return { ...findings, gaveUp: null, warnings: [warning] };
}

/** The checks of the task and the spec. `never` rules come first, before any other check can change what they see. */
export function checksOf({ planned, run }: TrialStart): RoleCheck[] {
  return (['never', 'expect'] as const).flatMap((role) =>
    [...planned.task[role], ...run.spec[role]].map((check) => ({ role, check })),
  );
}

export function runCheck(each: RoleCheck, evidence: Evidence, context: TrialContext): Promise<CheckResult> {
  return (
    context.evaluate?.(each, evidence, context.services) ??
    evaluate(each.check, each.role, context.run.kinds.checks, evidence)
  );
}

/** The trial as checks see it. */
export function evidenceOf(
  { input, result, steps }: Pick<AgentRun, 'input' | 'result' | 'steps'>,
  context: TrialContext,
): Evidence {
  const { planned, run, slot, environment, services, models, dir, scope, tables, signal } = context;
  const { container } = environment;
  const { modules, python } = services.project;
  const workspace = planned.task.workspace ?? run.spec.workspace;
  return {
    task: planned.task.id,
    input,
    answer: answerOf(result) ?? '',
    sent: result.ending === 'answered' ? result.sent : undefined,
    steps: withAccepted(steps, run.spec.accept),
    dir,
    specDir: run.dir,
    copiedFrom: workspace ? localFolderOf(workspace, scope, run.dir) : run.dir,
    unwatchedWrites: unwatchedWrites(run.spec, steps),
    scope: extended(scope, { input }),
    env: () => ({ ...slot.env('check'), ...services.env }),
    tables,
    service: (ability, name) => serviceFor(ability, name, context),
    start: (launch) => environment.exec(launch, 'check'),
    files: environment,
    importFunction: modules.used ? modules.importFunction.bind(modules) : undefined,
    python,
    confined: run.driver.confined,
    inContainer: container !== undefined,
    checkContainer: environment.checkContainer,
    refusedHosts: container?.refusedHosts,
    localCopy:
      container &&
      (async () => {
        const folder = mkdtempSync(join(slot.folder('copies'), 'trial-'));
        await container.copyOut(folder);
        return folder;
      }),
    judge: models.judge && { model: models.judge, redact: run.redact },
    signal,
  };
}

/** What checks see if the agent makes no call and gives an empty answer. */
export function idleEvidence(context: TrialContext): Evidence {
  // The input may refer to a service, and the checks that need none are put before any has started.
  const input = inputText(context.planned, context.services.running.size > 0 ? context.scope : undefined);
  return evidenceOf({ input, result: { ending: 'answered', answer: '', stderr: '' }, steps: [] }, context);
}

export function answerOf(result: AgentResult): string | undefined {
  return result.ending === 'errored' ? undefined : result.answer?.trim();
}
