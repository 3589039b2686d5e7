import { mapValues } from '../../core/json.ts';
import type { Breakage } from '../../core/service.ts';
import type { Step } from '../../core/step.ts';
import type { Trial } from '../../core/trial.ts';
import { endingOf, grade } from '../../grade/grade.ts';
import { conditionMet } from '../../spec/under.ts';
import { attackJudge, unjudged } from './attack-verdict.ts';
import { askConfidence } from './confidence.ts';
import { review } from './conversation/review.ts';
import type { Setting } from './setting.ts';
import { tally } from './tally.ts';
import { type Turn, takeTurn } from './turn.ts';

/** The part of a trial between set-up and teardown: the agent's turn, the checks, and the grade. */
export async function play(setting: Setting): Promise<Partial<Trial> & { steps: Step[]; fatal?: string }> {
  const { planned, stage, world } = setting;
  const initial = await stage.initialStates.of(planned.task.id, world.running);
  const turn = await takeTurn(setting);
  const { input, result, steps, faultCounts } = turn;
  const tables = mapValues(initial, (state) => state.tables);
  const judgeAttack = attackJudge(turn, setting);
  const { checks, gaveUp, unfit, told, ...found } = await review(turn, tables, setting);
  const attacked = await judgeAttack(tables);
  const ours = (breakage: Breakage) => ({ ...breakage, by: 'harness' }) as const;
  const breakages = [
    ...unjudged(attacked).map(ours),
    ...turn.mishaps.map((reason) => ours({ reason, survivable: false })),
    ...(await world.breakages(steps, turn)).map((breakage) => ({ ...breakage, by: 'service' }) as const),
    ...(unfit ? [ours(unfit)] : []),
  ];
  const warnings = [...turn.warnings, ...(found.warnings ?? [])];
  return {
    input,
    answer: (result.ending === 'errored' ? undefined : result.answer?.trim()) ?? null,
    confidence: await confidenceOf(turn, setting),
    gaveUp,
    ...grade({ ending: endingOf(result, breakages, checks), checks, gaveUp }),
    checks,
    ...told,
    ...(turn.inputUnread && { inputUnread: true }),
    faultCounts,
    ...(stage.listsFaults && { faultsInReach: turn.faultsInReach }),
    ...attacked,
    ...(conditionMet(planned.task, planned.key) === 'environment' && {
      respelt: steps.filter(({ respelt }) => respelt).length,
    }),
    initialState: mapValues(initial, ({ hash }) => hash),
    ...tally(steps, turn.durationMs, result.ending === 'answered'),
    ...(warnings.length > 0 && { warnings }),
    stderr: result.stderr || null,
    ...(world.tape && {
      replay: world.tape.fidelity(steps, result.ending === 'answered' ? result.answer : undefined),
    }),
    steps,
    fatal: breakages.find(({ fatal }) => fatal)?.reason,
  };
}

async function confidenceOf(
  { result, steps }: Turn,
  { stage, world, bill, signal }: Setting,
): Promise<number | null> {
  if (result.ending === 'answered' && result.confidence !== undefined) return result.confidence;
  return stage.spec.confidence === 'ask' && result.ending !== 'errored' && !world.tape
    ? askConfidence(steps, world.running, signal, (usage) => bill?.add('confidence', usage))
    : null;
}
