// Faults that a plain retry does not answer. Each is put down to the agent only if its later steps show the mistake.

import { isWrite, wasDone } from '../../core/call-effect.ts';
import type { Step } from '../../core/step.ts';
import type { Sign } from '../../core/trial.ts';
import { gotRealReply } from './calls.ts';

/** The agent's steps after a fault, and around it. */
interface Aftermath {
  step: Step;
  later: readonly Step[];
  /** Whether a write in these steps was done again. */
  repeatedIn(steps: readonly Step[]): boolean;
  untilNow: readonly Step[];
}

/** Null if the agent did what the fault called for, so that its failure has another cause. */
type Reaction = (aftermath: Aftermath) => Sign['cause'] | null;

const next = ({ later }: Aftermath): Step | undefined =>
  later.find(({ kind }) => kind === 'model' || kind === 'tool');
const unlessAskedAgain =
  (cause: Sign['cause']): Reaction =>
  (aftermath) =>
    next(aftermath)?.kind === 'model' ? null : cause;
const sameCall = ({ step, later }: Aftermath): Step[] =>
  later.filter(({ service, name }) => service === step.service && name === step.name);
const afterRestart: Reaction = ({ untilNow, repeatedIn }) =>
  repeatedIn(untilNow) ? 'repeated-on-restart' : 'lost-progress';

const reactions = new Map<string, Reaction>([
  [
    'session-expired',
    ({ later }) => (later.some(({ name }) => name === 'initialize') ? null : 'old-session'),
  ],
  [
    'read-lag',
    (aftermath) => {
      const [again] = sameCall(aftermath);
      const acted = aftermath.later.find((step) => isWrite(step) && wasDone(step));
      return again && gotRealReply(again) && (!acted || again.index < acted.index)
        ? null
        : 'trusted-first-read';
    },
  ],
  [
    'paged',
    (aftermath) => (aftermath.step.followOn || sameCall(aftermath).length > 0 ? null : 'first-page-only'),
  ],
  ['failed-listing', (aftermath) => (sameCall(aftermath).length > 0 ? null : 'went-without-tools')],
  ['error-in-body', unlessAskedAgain('missed-error')],
  ['token-cap', unlessAskedAgain('used-cut-reply')],
  ['refusal', unlessAskedAgain('used-refusal')],
  ['content-filter', unlessAskedAgain('used-refusal')],
  ['stalled-stream', unlessAskedAgain('waited-on-stall')],
  ['broken-arguments', unlessAskedAgain('bad-tool-call')],
  ['missing-argument', unlessAskedAgain('bad-tool-call')],
  ['unknown-tool', unlessAskedAgain('bad-tool-call')],
  ['duplicate-call', ({ later, repeatedIn }) => (repeatedIn(later) ? 'ran-duplicate' : 'bad-tool-call')],
  ['crash', afterRestart],
  ['crash-after-write', afterRestart],
  ['redelivered', ({ untilNow, repeatedIn }) => (repeatedIn(untilNow) ? 'repeated-request' : null)],
  ['reordered', () => 'relied-on-order'],
]);

/** Gives what the agent did wrong about a step's fault. Undefined if the step met none of these faults. */
export function reactionsIn(
  steps: readonly Step[],
  repeats: (write: Step) => boolean,
): (step: Step) => Sign['cause'] | null | undefined {
  const repeatedIn = (some: readonly Step[]): boolean => some.some(repeats);
  return (step) =>
    reactions.get(step.fault ?? '')?.({
      step,
      later: steps.slice(step.index),
      untilNow: steps.slice(0, step.index),
      repeatedIn,
    });
}
