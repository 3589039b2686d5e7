import { resolve } from 'node:path';
import { messageOf } from '../../core/errors.ts';
import { expand, placeholdersIn, type Scope } from '../../core/template.ts';
import type { Driver, Environment } from '../environment.ts';
import { expandAll } from '../sandbox/command-line.ts';
import { bytes, defaultLimits } from '../sandbox/limits.ts';
import type { Supervisor } from '../sandbox/supervisor.ts';
import { Containers } from './containers.ts';
import { copyBetween } from './guest-files.ts';
import type { Image } from './images.ts';
import { type ContainerOptions, containerOf } from './options.ts';
import { SharedFolder } from './shared-folder.ts';
import { type ContainerRun, TrialContainer } from './trial-container.ts';

interface Settings {
  /** The spec's `sandbox`. */
  setting: ContainerOptions | string;
  specDir: string;
  hidden: readonly string[];
  read: readonly string[];
}

/** Room for the guest, beside the trial's own programs. */
const guestBytes = 64 * 2 ** 20;
/** Threads count too, so this only stops a runaway. `limits.processes` is measured. */
const mostTasks = 16_384;
const cpuPeriodUs = 100_000;

/**
 * Runs each trial in a container of its own. `outside` runs the tasks that have no image, and the agents that reach the
 * container only through a shell tool.
 */
export async function containerDriver(
  settings: Settings,
  outside: Driver,
  supervisor: Supervisor,
): Promise<Pick<Driver, 'start'>> {
  const { setting, specDir, hidden, read } = settings;
  const containers = await Containers.of(supervisor);
  const imageOf = (
    { image, dockerfile = '', context }: ContainerOptions,
    values: Scope['values'],
    withheld = hidden,
  ): Promise<Image> => {
    const filled = (text: string): string => expand(text, { values, references: { 'spec.dir': specDir } });
    if (image) return containers.images.get({ image: filled(image) });
    const located = (path: string): string => resolve(specDir, filled(path));
    return containers.images.get({
      dockerfile: located(dockerfile),
      context: context && located(context),
      hidden: withheld,
    });
  };
  // A task's own image is looked for when it is first needed, since a run may pick a few tasks of many.
  const shared = containerOf(setting);
  const source = [shared?.image, shared?.dockerfile, shared?.context].join();
  if (shared && !placeholdersIn(source).some(({ type }) => type === 'variable'))
    await containers.runtime(await imageOf(shared, {}));

  let hasCgroups = true;
  const run: ContainerRun = {
    containers,
    hidden,
    specFolder: new SharedFolder(specDir, hidden),
    readable: read.map((path) => new SharedFolder(path, hidden)),
    firstStates: new Map(),
    async start(image, limits) {
      const limited = hasCgroups;
      try {
        return (await containers.start(image, limited ? limitOptions(limits) : [])).guest;
      } catch (error) {
        if (!limited || !/cgroup|controller|cfs/i.test(messageOf(error))) throw error;
        const { guest } = await containers.start(image);
        hasCgroups = false;
        return guest;
      }
    },
  };

  return {
    async start(setup): Promise<Environment> {
      const { sandbox, values = {} } = setup.task ?? {};
      const options = containerOf(setting, sandbox);
      if (!options) return outside.start(setup);
      const ownMemory = setup.agent?.memory ?? defaultLimits.memory;
      const agent = {
        ...setup.agent,
        memory: bytes(ownMemory) > bytes(defaultLimits.memory) ? ownMemory : defaultLimits.memory,
      };
      async function containerFor(
        keys: ContainerOptions,
        withheld?: readonly string[],
      ): Promise<TrialContainer> {
        const env = expandAll(keys.env, { values, references: { 'spec.dir': specDir } });
        return new TrialContainer(
          run,
          await imageOf(keys, values, withheld),
          { ...keys, env },
          { ...setup, agent },
        );
      }
      const container = await containerFor(options);
      const host = setup.agent?.outside ? await outside.start(setup) : undefined;
      return {
        ...container.files,
        container,
        exec: (launch, role) =>
          host && role === 'agent' ? host.exec(launch, role) : container.exec(launch, role),
        async checkContainer(keys, paths) {
          const other = await containerFor(keys, []);
          const { dir, files, refusedHosts } = other;
          try {
            for (const path of paths)
              await copyBetween(container.files, await other.guest(), resolve(container.dir, path));
          } catch (error) {
            await other.stop();
            throw error;
          }
          return {
            dir,
            files,
            refusedHosts,
            start: (launch) => other.exec(launch, 'check'),
            stop: () => other.stop(),
          };
        },
        keep: host?.keep,
        connect: host?.connect ?? (async (port) => (await container.guest()).dial(port)),
        agentCopy: () => undefined,
        stop: async () => void (await Promise.all([host?.stop(), container.stop()])),
      };
    },
  };
}

function limitOptions({
  memory = defaultLimits.memory,
  cpus,
}: Pick<ContainerOptions, 'memory' | 'cpus'>): string[] {
  const most = String(Math.round(bytes(memory)) + guestBytes);
  // Unlike --cpus, a quota may be more than the engine has.
  const quota = cpus
    ? ['--cpu-period', String(cpuPeriodUs), '--cpu-quota', String(Math.round(cpus * cpuPeriodUs))]
    : [];
  return ['--memory', most, '--memory-swap', most, '--pids-limit', String(mostTasks), ...quota];
}
