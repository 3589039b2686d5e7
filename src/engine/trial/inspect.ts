import { extended } from '../../core/template.ts';
import type { CheckResult } from '../../core/trial.ts';
import { withAccepted } from '../../core/unread.ts';
import type { Scene } from '../../grade/checks/check-kind.ts';
import { evaluate } from '../../grade/checks/evaluate.ts';
import { soundsLikeGivingUp } from '../../grade/checks/gave-up.ts';
import { evaluateOrCarry } from './carried-checks.ts';
import type { Setting } from './setting.ts';
import type { Turn } from './turn.ts';

/** Puts each check to what the agent left behind. */
export async function inspect(
  turn: Turn,
  tables: Scene['tables'],
  setting: Setting,
): Promise<{ checks: CheckResult[]; gaveUp: boolean | null; warnings?: string[] }> {
  const { result } = turn;
  // An agent that never ran can neither meet a check nor break a rule.
  if (result.ending === 'errored') return { checks: [], gaveUp: false };
  const { spec, kinds } = setting.stage;
  const { task } = setting.planned;
  const scene = sceneOf(turn, tables, setting);

  // One at a time, and `never` first, since a `command` check may change what is there.
  const checks: CheckResult[] = [];
  for (const role of ['never', 'expect'] as const) {
    for (const check of [...task[role], ...spec[role]])
      checks.push(await evaluateOrCarry(check, role, scene, setting));
  }
  if (result.ending !== 'answered') return { checks, gaveUp: false };
  if (result.gaveUp) return { checks, gaveUp: true };
  if (!spec.gaveUp) return { checks, gaveUp: soundsLikeGivingUp(scene.answer) };
  const { outcome, found } = await evaluate(spec.gaveUp, 'expect', kinds.checks, scene);
  if (outcome === 'passed' || outcome === 'failed') return { checks, gaveUp: outcome === 'passed' };
  // The trial keeps its outcome: to error only the failures would raise the rate.
  const warning = `The "gaveUp" check broke, so a bounded failure cannot be told from a silent one: ${found.split('\n')[0]}`;
  return { checks, gaveUp: null, warnings: [warning] };
}

/** The trial as checks see it. */
export function sceneOf(
  { input, result, steps }: Pick<Turn, 'input' | 'result' | 'steps'>,
  tables: Scene['tables'],
  { planned: { task }, stage, slot, world, models, dir, scope, signal }: Setting,
): Scene {
  const { sandbox, redact } = stage;
  const modules = world.project?.modules;
  const isFullReplay = world.tape?.recorded.liveFrom === null;
  return {
    task: task.id,
    input,
    answer: (result.ending === 'errored' ? undefined : result.answer?.trim()) ?? '',
    steps: withAccepted(steps, stage.spec.accept),
    dir,
    specDir: stage.dir,
    scope: extended(scope, { input }),
    env: () => ({ ...slot.environment('checks'), ...world.env }),
    tables,
    service: (ability, name) => world.able(ability, name),
    start: (launch) =>
      sandbox.start(launch, {
        writable: [dir, slot.folder('checks'), ...world.exposedFolders(slot)],
        gateway: null,
        serviceFiles: world.project?.files,
      }),
    importFunction: modules?.used ? modules.importFunction.bind(modules) : undefined,
    confined: sandbox.confined,
    judge: models.judge && !isFullReplay ? { model: models.judge, redact } : undefined,
    signal,
  };
}
