import type { Difference } from '../../analysis/causes/differences.ts';
import { isToldAlike, type Neighbour } from '../../analysis/causes/nearest.ts';
import type { Step } from '../../core/step.ts';
import type { Trial } from '../../core/trial.ts';

/** `input` is the first message and `message` a later one from the user. `checks` are their verdicts. */
type Aspect = Difference['aspect'] | 'input' | 'message' | 'answer' | 'checks';

/** One row of two trials side by side. */
export interface PairedRow {
  /** A step's index, 0 for the input, or one past the last step for the outcome. Null where that trial has nothing. */
  ours: number | null;
  theirs: number | null;
  differs: Aspect[];
  /** True if the pass took this step at another point, to no effect. */
  moved: boolean;
}

export interface Pairing {
  /** From the input to the outcome. */
  rows: PairedRow[];
  /** The row at which the trial left the pass. */
  first: number;
}

/** A trial beside one that passed. */
export function pairingOf(trial: Trial, steps: readonly Step[], pass: Neighbour): Pairing {
  const [opening, theirOpening] = [steps, pass.steps].map(
    (own) => own.find(({ kind }) => kind === 'user')?.index ?? 0,
  );
  const input: Aspect[] =
    trial.input === pass.trial.input ? [] : [isToldAlike(trial, pass.trial) ? 'wording' : 'input'];
  const between = pass.pairs.flatMap(({ step, other, differs, moved }): PairedRow[] => {
    const [ours, theirs] = [step === opening ? null : step, other === theirOpening ? null : other];
    if (ours === null && theirs === null) return [];
    const lone =
      ours === null ? pass.steps[(theirs ?? 0) - 1] : theirs === null ? steps[ours - 1] : undefined;
    return [{ ours, theirs, moved, differs: lone?.kind === 'user' ? ['message'] : differs }];
  });
  const verdicts = ({ checks }: Trial): string =>
    checks.map(({ name, outcome }) => `${name} ${outcome}`).join();
  const ending: Aspect[] = [
    ...(trial.answer?.trim() === pass.trial.answer?.trim() ? [] : ['answer' as const]),
    ...(verdicts(trial) === verdicts(pass.trial) ? [] : ['checks' as const]),
  ];
  const rows: PairedRow[] = [
    { ours: opening ?? 0, theirs: theirOpening ?? 0, differs: input, moved: false },
    ...between,
    { ours: steps.length + 1, theirs: pass.steps.length + 1, differs: ending, moved: false },
  ];
  // What the agent did comes before what it was told, since a condition always tells it something else.
  const first = firstWith(rows, acts) ?? firstWith(rows, ['input', 'message']) ?? rows.length - 1;
  return { rows, first };
}

const acts: Aspect[] = ['fault', 'call', 'arguments', 'reply', 'state'];

function firstWith(rows: readonly PairedRow[], aspects: readonly Aspect[]): number | undefined {
  const at = rows.findIndex(({ differs }) => differs.some((aspect) => aspects.includes(aspect)));
  return at < 0 ? undefined : at;
}
