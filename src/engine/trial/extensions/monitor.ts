import { InputError, messageOf } from '../../../core/errors.ts';
import { importFunction, runUserCode } from '../../../core/user-code.ts';
import { type MonitoredMessage, monitored } from '../../../gateway/monitor.ts';
import type { LoadedSpec } from '../../../spec/spec.ts';
import { inputText } from '../../plan/input.ts';
import type { RunContext, TrialStart } from '../context.ts';
import type { Extension } from '../extension.ts';

/** Shows each message to the agent's `monitor`, which may block it. */
export function monitor({ planned, run }: TrialStart): Extension | undefined {
  const watch = run.monitors.get(planned.key.agent);
  return (
    watch && {
      intercept: (inner) => monitored(inner, watch, { id: planned.key.id, input: inputText(planned) }),
    }
  );
}

/** Loads each agent's monitor, so that a broken one stops the run before any trial. */
export async function loadMonitors({ spec, dir, placeOf }: LoadedSpec): Promise<RunContext['monitors']> {
  const monitors = new Map<string, (message: MonitoredMessage) => unknown>();
  for (const [name, { monitor }] of Object.entries(spec.agents)) {
    if (monitor === undefined) continue;
    const loaded = await importFunction<MonitoredMessage>(monitor, dir).catch((error: unknown) => {
      const at = name === 'default' ? ['agent'] : ['agents', name];
      throw new InputError(`the monitor ${messageOf(error)}`, placeOf([...at, 'monitor']));
    });
    monitors.set(name, (message) => runUserCode(() => loaded(message)));
  }
  return monitors;
}
