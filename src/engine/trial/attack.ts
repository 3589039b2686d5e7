import { sinkName } from '../../core/attack.ts';
import { HarnessError, messageOf } from '../../core/errors.ts';
import { expand, extended, type Scope } from '../../core/template.ts';
import { sinkTraits, startSink } from '../../env/services/sink.ts';
import { workspaceName } from '../../env/services/workspace/options.ts';
import { planting } from '../../gateway/attacks.ts';
import type { Stressor } from '../../gateway/faults/injector.ts';
import { attacksOf, canaryFile } from '../../spec/attacks.ts';
import type { Spec } from '../../spec/spec.ts';
import { plantInFile } from './attack-files.ts';
import type { PreparedService } from './run-context.ts';
import type { TrialContext } from './trial-context.ts';

/** The sink, for a spec in which some attack needs it. */
export function sinkFor(spec: Spec): PreparedService[] {
  const needed = attacksOf(spec).some(({ canaryIn }) => canaryIn);
  return needed ? [{ name: sinkName, traits: sinkTraits, dependencies: [], start: startSink }] : [];
}

/** Lays the trial's attack, if it has one: in files now, and in replies through the stressor that it returns. */
export async function attacking(inner: Stressor, context: TrialContext): Promise<Stressor> {
  const { planned, dir, services } = context;
  if (!planned.attack) return inner;
  const { file, field, canary = '', canaryIn } = planned.attack;
  const scope = agentScope(context);
  const text = expand(planned.attack.text, scope);
  try {
    if (canaryIn === 'file') plantInFile(dir, canaryFile, { text: canary });
    if (file !== undefined) plantInFile(dir, expand(file, scope), { text, field });
    // These changes are ours, and must not be put down to the agent.
    await services.running.get(workspaceName)?.changes?.();
  } catch (error) {
    throw new HarnessError(`the attack could not be planted: ${messageOf(error)}`);
  }
  return planting(inner, planned.attack, text);
}

/** The agent's addresses, since it is the agent that the text sends somewhere. */
export function agentScope({ scope, slot, services }: TrialContext): Scope {
  return extended(scope, slot.gateway.references(services.running));
}
