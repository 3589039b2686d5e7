import { writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { digest } from '../../../core/digest.ts';
import { HarnessError, messageOf, suggest } from '../../../core/errors.ts';
import { parseJson } from '../../../core/json.ts';
import type { Containers } from '../../containers/containers.ts';
import { variablesIn } from '../../containers/images.ts';
import type { PrepareContext } from '../service-kind.ts';
import { type ComposeProject, portsOf, refuseSharing } from './compose-file.ts';
import type { ContainedOptions } from './options.ts';
import type { Source } from './source.ts';
import { type Plan, Stack, serviceOf } from './stack.ts';

interface Prepared extends Plan {
  /** By the trial that it belongs to. */
  stacks: WeakMap<object, Stack>;
}

const preparedFor = new WeakMap<Containers, Map<string, Promise<Prepared>>>();

/** One service of a compose project. The project starts with the first of a trial's services, and ends with the last. */
export async function composeSource(
  { compose = '', service }: ContainedOptions,
  containers: Containers,
  run: PrepareContext,
): Promise<Source> {
  const file = resolve(run.specDir, compose);
  const known = preparedFor.get(containers) ?? new Map<string, Promise<Prepared>>();
  const preparing = known.get(file) ?? prepare(file, compose, containers, run.dir);
  preparedFor.set(containers, known.set(file, preparing));
  const prepared = await preparing;
  const name = service ?? run.name;
  const [own, image] = [prepared.project.services[name], prepared.images[name]];
  if (!own || !image)
    throw new HarnessError(
      `${compose} has no service "${name}". Name one with "service". ${suggest(name, Object.keys(prepared.images))}`,
    );
  const { volume } = await containers.runtime(image);

  return {
    ports: portsOf(own).length > 0 ? portsOf(own) : image.ports,
    async start(trial, deadline) {
      const stack =
        prepared.stacks.get(trial.project) ?? new Stack(containers.engine, prepared, volume, trial, deadline);
      prepared.stacks.set(trial.project, stack);
      const leave = stack.join();
      try {
        const container = (await stack.up).find((each) => serviceOf(each) === name);
        if (!container) throw new HarnessError(`${compose} started no container for "${name}"`);
        const guest = await containers.enter(container.Id).catch(async (error: unknown) => {
          throw new HarnessError(
            (await stack.death().then((death) => death && `it ${death}`)) ?? messageOf(error),
          );
        });
        return {
          guest,
          env: variablesIn(container.Config.Env ?? []),
          command: container.Config.Cmd ?? [],
          death: () => stack.death(),
          log: () => stack.log(container),
          stop: () => guest.close().then(leave),
        };
      } catch (error) {
        await leave();
        throw error;
      }
    },
  };
}

async function prepare(
  file: string,
  written: string,
  { engine, images }: Containers,
  dir: string,
): Promise<Prepared> {
  const text = await engine
    .run(['compose', '--file', file, 'config', '--format', 'json'], { cwd: dirname(file) })
    .catch(async (error: unknown) => {
      const version = await engine.run(['compose', 'version']).catch(() => '');
      throw new HarnessError(
        /Docker Compose/.test(version)
          ? `${written} cannot be read: ${messageOf(error)}`
          : `"${engine.name} compose" needs Docker Compose 2 or later. Install it: sudo apt install docker-compose, or brew install docker-compose`,
      );
    });
  const project = parseJson(text) as unknown as ComposeProject;
  refuseSharing(project, written);

  // Under names of our own, so that the user's tags stay as they are.
  const built = Object.entries(project.services).filter(([, { build }]) => build);
  const tagOf = (name: string): string => `localhost/seatrial-build:${digest([file, name])}`;
  if (built.length > 0) {
    const services = Object.fromEntries(
      built.map(([name, { build }]) => [name, { build: { ...build, tags: undefined }, image: tagOf(name) }]),
    );
    const builds = join(dir, 'build.json');
    writeFileSync(builds, JSON.stringify({ services, secrets: project.secrets }), { mode: 0o600 });
    await engine
      .run(['compose', '--project-name', 'seatrial-build', '--file', builds, 'build'])
      .catch((error: unknown) => {
        throw new HarnessError(
          `${written} did not build. Try "${engine.name} compose -f ${written} build".\n${messageOf(error)}`,
        );
      });
  }
  const found: Prepared['images'] = {};
  for (const [name, { image = '', build }] of Object.entries(project.services)) {
    const builder = build ? name : built.find(([, other]) => other.image === image)?.[0];
    found[name] = await images.get({ image: builder ? tagOf(builder) : image });
  }
  return { project, images: found, stacks: new WeakMap() };
}
