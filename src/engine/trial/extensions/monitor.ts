import { InputError, messageOf } from '../../../core/errors.ts';
import { importFunction, isPython, runUserCode } from '../../../core/user-code.ts';
import { TrialPython } from '../../../env/python/trial-python.ts';
import { type MonitoredMessage, monitored } from '../../../gateway/monitor.ts';
import type { LoadedSpec } from '../../../spec/spec.ts';
import { inputText } from '../../plan/input.ts';
import type { RunContext, TrialMonitor, TrialStart } from '../context.ts';
import type { Extension } from '../extension.ts';

/** Shows each message to the agent's `monitor`, which may block it. */
export function monitor({ planned, run }: TrialStart): Extension | undefined {
  const watch = run.monitors.get(planned.key.agent);
  return (
    watch && {
      intercept: async (inner, { services }) =>
        monitored(inner, await watch(services.project.python), {
          id: planned.key.id,
          input: inputText(planned),
        }),
    }
  );
}

/** Loads each agent's monitor, so that a broken one stops the run before any trial. */
export async function loadMonitors({ spec, dir, placeOf }: LoadedSpec): Promise<RunContext['monitors']> {
  const monitors = new Map<string, TrialMonitor>();
  for (const [name, { monitor }] of Object.entries(spec.agents)) {
    if (monitor === undefined) continue;
    const loaded = await load(monitor, dir).catch((error: unknown) => {
      const at = name === 'default' ? ['agent'] : ['agents', name];
      throw new InputError(`the monitor ${messageOf(error)}`, placeOf([...at, 'monitor']));
    });
    monitors.set(name, loaded);
  }
  return monitors;
}

async function load(specifier: string, dir: string): Promise<TrialMonitor> {
  if (isPython(specifier)) {
    const forTrial: TrialMonitor = (python) => python.importFunction('monitor', specifier);
    await TrialPython.once(dir, forTrial);
    return forTrial;
  }
  const loaded = await importFunction<MonitoredMessage>(specifier, dir);
  return async () => (message) => runUserCode(() => loaded(message));
}
