import { mapValues } from '../../core/json.ts';
import type { Breakage } from '../../core/service.ts';
import type { Step } from '../../core/step.ts';
import type { Trial } from '../../core/trial.ts';
import { endingOf, grade } from '../../grade/grade.ts';
import { conditionMet } from '../../spec/under.ts';
import { attackJudge, unjudged } from './attack-verdict.ts';
import { askConfidence } from './confidence.ts';
import { review } from './conversation/review.ts';
import { tally } from './tally.ts';
import type { TrialContext } from './trial-context.ts';
import { type Turn, takeTurn } from './turn.ts';

/** The part of a trial between set-up and teardown: the agent's turn, the checks, and the grade. */
export async function play(
  context: TrialContext,
): Promise<Partial<Trial> & { steps: Step[]; fatal?: string }> {
  const { planned, run, services } = context;
  const initial = await run.initialStates.of(planned.task.id, services.running);
  const turn = await takeTurn(context);
  const { input, result, steps, faultCounts } = turn;
  const tables = mapValues(initial, (state) => state.tables);
  const judgeAttack = attackJudge(turn, context);
  const { checks, gaveUp, unfit, told, ...found } = await review(turn, tables, context);
  const attacked = await judgeAttack(tables);
  const ours = (breakage: Breakage) => ({ ...breakage, by: 'harness' }) as const;
  const breakages = [
    ...unjudged(attacked).map(ours),
    ...turn.mishaps.map((reason) => ours({ reason, survivable: false })),
    ...(await services.breakages(steps, turn)).map((breakage) => ({ ...breakage, by: 'service' }) as const),
    ...(unfit ? [ours(unfit)] : []),
  ];
  const warnings = [...turn.warnings, ...(found.warnings ?? [])];
  return {
    input,
    answer: (result.ending === 'errored' ? undefined : result.answer?.trim()) ?? null,
    confidence: await confidenceOf(turn, context),
    gaveUp,
    ...grade({ ending: endingOf(result, breakages, checks), checks, gaveUp }),
    checks,
    ...told,
    ...(turn.inputUnread && { inputUnread: true }),
    faultCounts,
    ...(run.listsFaults && { faultsInReach: turn.faultsInReach }),
    ...attacked,
    ...(conditionMet(planned.task, planned.key) === 'environment' && {
      respelt: steps.filter(({ respelt }) => respelt).length,
    }),
    initialState: mapValues(initial, ({ hash }) => hash),
    ...tally(steps, turn.durationMs, result.ending === 'answered'),
    ...(warnings.length > 0 && { warnings }),
    stderr: result.stderr || null,
    ...(services.tape && {
      replay: services.tape.fidelity(steps, result.ending === 'answered' ? result.answer : undefined),
    }),
    steps,
    fatal: breakages.find(({ fatal }) => fatal)?.reason,
  };
}

async function confidenceOf(
  { result, steps }: Turn,
  { run, services, bill, signal }: TrialContext,
): Promise<number | null> {
  if (result.ending === 'answered' && result.confidence !== undefined) return result.confidence;
  return run.spec.confidence === 'ask' && result.ending !== 'errored' && !services.tape
    ? askConfidence(steps, services.running, signal, (usage) => bill?.add('confidence', usage))
    : null;
}
