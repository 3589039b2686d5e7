import type { Pin } from '../../core/trial.ts';
import { Injector, type Stressor } from '../../gateway/faults/injector.ts';
import { pinnedRules } from '../../gateway/faults/pinned.ts';
import { Replayer } from '../../gateway/replay/replayer.ts';
import { environmentStress } from '../../gateway/respelling.ts';
import { conditionMet } from '../../spec/under.ts';
import { attacking } from './attack.ts';
import { monitoring } from './monitor.ts';
import { pinsWithRecorded } from './recorded-pins.ts';
import type { TrialContext } from './trial-context.ts';

/** What stands between the agent and the services in this trial. `inReach` gains the places of the spec's faults that apply to a call. */
export async function stressorOf(context: TrialContext, inReach: Set<number>): Promise<Stressor> {
  const { planned, services } = context;
  const pins = services.tape ? pinsWithRecorded(planned) : planned.pins;
  const live = monitoring(await attacking(liveStressor(context, pins, inReach), context), context);
  services.tape?.translator.addressed(context.slot.gateway.references(services.running));
  return services.tape ? new Replayer(services.tape, live, (name) => services.replayMode(name)) : live;
}

function liveStressor(
  { planned: { key, task, weather, survey }, run }: TrialContext,
  pins: Pin[] | undefined,
  inReach: Set<number>,
): Stressor {
  const surveyed =
    survey || run.listsFaults ? { rules: run.faultRules, inReach, marksCalls: survey === true } : undefined;
  if (pins && pins.length > 0) {
    const rules = pinnedRules(pins, run.faultRules, run.kinds.faults);
    return new Injector(rules, { ...weather, lambda: 1, burstiness: 0 }, surveyed);
  }
  if (conditionMet(task, key) === 'environment') return environmentStress(weather);
  return new Injector(run.faultRules, pins ? { ...weather, lambda: 0 } : weather, surveyed);
}
