import type { Pin } from '../../core/trial.ts';
import { Injector, type Stressor } from '../../gateway/faults/injector.ts';
import { pinnedRules } from '../../gateway/faults/pinned.ts';
import { Replayer } from '../../gateway/replay/replayer.ts';
import { environmentStress } from '../../gateway/respelling.ts';
import { conditionMet } from '../../spec/under.ts';
import { attacking } from './attack.ts';
import { monitoring } from './monitor.ts';
import { pinsWithRecorded } from './recorded-pins.ts';
import type { Setting } from './setting.ts';

/** What stands between the agent and the services in this trial. `inReach` gains the places of the spec's faults that apply to a call. */
export async function stressorOf(setting: Setting, inReach: Set<number>): Promise<Stressor> {
  const { planned, world } = setting;
  const pins = world.tape ? pinsWithRecorded(planned) : planned.pins;
  const live = monitoring(await attacking(liveStressor(setting, pins, inReach), setting), setting);
  world.tape?.translator.addressed(setting.slot.gateway.references(world.running));
  return world.tape ? new Replayer(world.tape, live, (name) => world.standing(name)) : live;
}

function liveStressor(
  { planned: { key, task, weather, survey }, stage }: Setting,
  pins: Pin[] | undefined,
  inReach: Set<number>,
): Stressor {
  const surveyed =
    survey || stage.listsFaults
      ? { rules: stage.faultRules, inReach, marksCalls: survey === true }
      : undefined;
  if (pins && pins.length > 0) {
    const rules = pinnedRules(pins, stage.faultRules, stage.kinds.faults);
    return new Injector(rules, { ...weather, lambda: 1, burstiness: 0 }, surveyed);
  }
  if (conditionMet(task, key) === 'environment') return environmentStress(weather);
  return new Injector(stage.faultRules, pins ? { ...weather, lambda: 0 } : weather, surveyed);
}
