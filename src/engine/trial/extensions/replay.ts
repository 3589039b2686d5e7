import { digest } from '../../../core/digest.ts';
import type { Pin } from '../../../core/faults.ts';
import type { Json } from '../../../core/json.ts';
import { pinPattern, placeOfPin } from '../../../core/pin.ts';
import { shortestSecret } from '../../../core/secrets.ts';
import { placeholdersIn } from '../../../core/template.ts';
import type { CheckResult, Recorded } from '../../../core/trial.ts';
import { ReplayState } from '../../../gateway/replay/replay-state.ts';
import { Replayer, type ReplayMode } from '../../../gateway/replay/replayer.ts';
import type { CheckKind, Evidence } from '../../../grade/checks/check.ts';
import { unknownFor } from '../../../grade/checks/check.ts';
import { evaluate } from '../../../grade/checks/evaluate.ts';
import { secretsOf } from '../../../spec/secrets.ts';
import { inputText } from '../../plan/input.ts';
import type { PlannedTrial } from '../../plan/trials.ts';
import type { RoleCheck, TrialStart } from '../context.ts';
import type { Extension } from '../extension.ts';
import type { PreparedService, ServiceRestrictions, Services } from '../services.ts';

const outOfReachReason = 'needs a model or a shared service, which this replay leaves alone';

/** Answers the agent's calls from an earlier trial's record, up to the step at which the trial goes live. */
export function replay({ planned, run }: TrialStart): Extension | undefined {
  const { recorded } = planned;
  if (!recorded) return undefined;
  // The record hides all secrets behind one mark, and a named secret is the likeliest to be behind it.
  const named = Object.values(run.secrets);
  const secrets =
    named.length > 0 ? named : secretsOf(run.spec).filter(({ length }) => length < shortestSecret);
  const state = new ReplayState(recorded, { input: inputText(planned), redact: run.redact, secrets });
  const isFull = recorded.liveFrom === null;
  const modes = replayModesOf(run.services, recorded);
  const modeOf = (service: string): ReplayMode => modes.get(service) ?? 'own';
  const restrictions: ServiceRestrictions = {
    handsOff: (service) => modeOf(service) === 'shared',
    outOfReach: (service) => modeOf(service) === 'shared' || (modeOf(service) === 'model' && isFull),
  };

  /**
   * In a full replay, a check that needs a model or a shared service keeps its recorded result, so long as the agent has
   * done and said the same.
   */
  async function evaluateOrKeep(
    { role, check }: RoleCheck,
    evidence: Evidence,
    services: Services,
  ): Promise<CheckResult> {
    const addressed = placeholdersIn(check as Json).some(
      ({ type, name }) => type === 'reference' && restrictions.outOfReach(name.split('.')[0] ?? ''),
    );
    const barred = addressed || (isFull && 'judge' in check);
    const { refusals } = services;
    const result = await evaluate(
      check,
      role,
      barred ? run.kinds.checks.map(refusing) : run.kinds.checks,
      evidence,
    );
    if (!barred && services.refusals === refusals) return result;

    const earlier = state.recorded.trial?.checks.find(
      (other) =>
        other.role === role &&
        other.name === result.name &&
        (addressed || other.expected === result.expected),
    );
    const sameRubric = !earlier?.judged || earlier.judged.id === digest(check.judge ?? '');
    const stillHolds = isFull && sameRubric && state.fidelity(evidence.steps).divergence === null;
    if (earlier && stillHolds && ('http' in check || !state.answerDifference(evidence.answer))) {
      state.note(
        `The check "${result.name}" needs a model or a shared service, so its recorded result was kept.`,
      );
      return earlier;
    }
    return unknownFor(result, outOfReachReason);
  }

  return {
    adjust: (start) => ({
      ...start,
      planned: { ...start.planned, pins: pinsWithRecorded(start.planned) },
      models: isFull ? { ...start.models, judge: undefined } : start.models,
      restrictions,
      evaluate: evaluateOrKeep,
    }),
    intercept(live, { slot, services }) {
      state.translator.addressed(slot.gateway.references(services.running));
      return new Replayer(state, live, modeOf);
    },
    async review({ result, steps }, context, check) {
      const findings = await check(context);
      const { stranded } = state;
      return {
        ...findings,
        ...(stranded && { serviceBreakages: [{ reason: stranded, survivable: false }] }),
        replay: { replay: state.fidelity(steps, result.ending === 'answered' ? result.answer : undefined) },
      };
    },
  };
}

function refusing(kind: CheckKind): CheckKind {
  return { ...kind, observe: () => Promise.reject(new Error(outOfReachReason)) };
}

type ServiceOutline = Omit<PreparedService, 'start'>;

/** How a replay treats each service. One that is given the address of a shared service or a real model counts as shared too. */
export function replayModesOf(
  services: readonly ServiceOutline[],
  { resendsShared, liveFrom }: Partial<Recorded>,
): Map<string, ReplayMode> {
  const modeOf = ({ traits, dependencies }: ServiceOutline): ReplayMode => {
    if (traits.abilities.includes('model-calls')) return 'model';
    const callsShared = services.some(
      (other) =>
        dependencies.includes(other.name) &&
        (modeOf(other) === 'shared' || (liveFrom === null && other.traits.metered)),
    );
    return !resendsShared && (traits.shared || callsShared) ? 'shared' : 'own';
  };
  return new Map(services.map((service) => [service.name, modeOf(service)]));
}

/** A trial's own pins, and the faults of its replayed part, some of which outlast that part. */
function pinsWithRecorded({ pins, recorded }: PlannedTrial): Pin[] | undefined {
  if (!pins || !recorded) return pins;
  const { steps, liveFrom } = recorded;
  // A narrowed pin counts its call in another way than the record does.
  const narrowed = new Set(
    pins.flatMap((pin) =>
      (pin.commits ?? pin.with ?? pin.without ?? pin.arguments)
        ? (steps.filter(pinPattern(pin))[pin.occurrence - 1] ?? [])
        : [],
    ),
  );
  const replayed = steps
    .filter((step) => !narrowed.has(step))
    .flatMap(({ index, fault, followOn, service, name, occurrence }): Pin[] =>
      fault && service && !followOn && index < (liveFrom ?? Number.POSITIVE_INFINITY)
        ? [{ kind: fault, service, name, occurrence }]
        : [],
    );
  const taken = new Set(pins.map(placeOfPin));
  return [...pins, ...replayed.filter((pin) => !taken.has(placeOfPin(pin)))];
}
