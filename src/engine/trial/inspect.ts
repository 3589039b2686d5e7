import { extended } from '../../core/template.ts';
import type { CheckResult } from '../../core/trial.ts';
import { withAccepted } from '../../core/unread.ts';
import type { Evidence } from '../../grade/checks/check-kind.ts';
import { evaluate } from '../../grade/checks/evaluate.ts';
import { soundsLikeGivingUp } from '../../grade/checks/gave-up.ts';
import { evaluateOrCarry } from './carried-checks.ts';
import type { TrialContext } from './trial-context.ts';
import type { Turn } from './turn.ts';

/** Puts each check to what the agent left behind. */
export async function inspect(
  turn: Turn,
  tables: Evidence['tables'],
  context: TrialContext,
): Promise<{ checks: CheckResult[]; gaveUp: boolean | null; warnings?: string[] }> {
  const { result } = turn;
  // An agent that never ran can neither meet a check nor break a rule.
  if (result.ending === 'errored') return { checks: [], gaveUp: false };
  const { spec, kinds } = context.run;
  const { task } = context.planned;
  const evidence = evidenceOf(turn, tables, context);

  // One at a time, and `never` first, since a `command` check may change what is there.
  const checks: CheckResult[] = [];
  for (const role of ['never', 'expect'] as const) {
    for (const check of [...task[role], ...spec[role]])
      checks.push(await evaluateOrCarry(check, role, evidence, context));
  }
  if (result.ending !== 'answered') return { checks, gaveUp: false };
  if (result.gaveUp) return { checks, gaveUp: true };
  if (!spec.gaveUp) return { checks, gaveUp: soundsLikeGivingUp(evidence.answer) };
  const { outcome, found } = await evaluate(spec.gaveUp, 'expect', kinds.checks, evidence);
  if (outcome === 'passed' || outcome === 'failed') return { checks, gaveUp: outcome === 'passed' };
  // The trial keeps its outcome: to error only the failures would raise the rate.
  const warning = `The "gaveUp" check broke, so a bounded failure cannot be told from a silent one: ${found.split('\n')[0]}`;
  return { checks, gaveUp: null, warnings: [warning] };
}

/** The trial as checks see it. */
export function evidenceOf(
  { input, result, steps }: Pick<Turn, 'input' | 'result' | 'steps'>,
  tables: Evidence['tables'],
  { planned: { task }, run, slot, services, models, dir, scope, signal }: TrialContext,
): Evidence {
  const { sandbox, redact } = run;
  const modules = services.project?.modules;
  const isFullReplay = services.tape?.recorded.liveFrom === null;
  return {
    task: task.id,
    input,
    answer: (result.ending === 'errored' ? undefined : result.answer?.trim()) ?? '',
    steps: withAccepted(steps, run.spec.accept),
    dir,
    specDir: run.dir,
    scope: extended(scope, { input }),
    env: () => ({ ...slot.environment('checks'), ...services.env }),
    tables,
    service: (ability, name) => services.able(ability, name),
    start: (launch) =>
      sandbox.start(launch, {
        writable: [dir, slot.folder('checks'), ...services.exposedFolders(slot)],
        gateway: null,
        serviceFiles: services.project?.files,
      }),
    importFunction: modules?.used ? modules.importFunction.bind(modules) : undefined,
    confined: sandbox.confined,
    judge: models.judge && !isFullReplay ? { model: models.judge, redact } : undefined,
    signal,
  };
}
