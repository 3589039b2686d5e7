import { InputError, messageOf } from '../../core/errors.ts';
import { importFunction } from '../../core/user-code.ts';
import type { Stressor } from '../../gateway/faults/injector.ts';
import { type MonitoredMessage, monitored } from '../../gateway/monitor.ts';
import type { LoadedSpec } from '../../spec/spec.ts';
import { inputText } from '../plan/input.ts';
import type { TrialContext } from './trial-context.ts';

/** By agent. */
export type Monitors = ReadonlyMap<string, (message: MonitoredMessage) => unknown>;

/** Loads each agent's monitor, so that a broken one stops the run before any trial. */
export async function loadMonitors({ spec, dir, placeOf }: LoadedSpec): Promise<Monitors> {
  const monitors = new Map<string, (message: MonitoredMessage) => unknown>();
  for (const [name, { monitor }] of Object.entries(spec.agents)) {
    if (monitor === undefined) continue;
    const loaded = await importFunction<MonitoredMessage>(monitor, dir).catch((error: unknown) => {
      const at = name === 'default' ? ['agent'] : ['agents', name];
      throw new InputError(`the monitor ${messageOf(error)}`, placeOf([...at, 'monitor']));
    });
    monitors.set(name, loaded);
  }
  return monitors;
}

export function monitoring(inner: Stressor, { planned, run }: TrialContext): Stressor {
  const monitor = run.monitors.get(planned.key.agent);
  return monitor ? monitored(inner, monitor, { id: planned.key.id, input: inputText(planned) }) : inner;
}
