import { writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Json } from '../../../core/json.ts';
import { expand, placeholdersIn } from '../../../core/template.ts';
import { within } from '../../../core/time.ts';
import type { Containers } from '../../containers/containers.ts';
import { portsOf } from '../../sandbox/bubblewrap.ts';
import { describeExit } from '../../sandbox/child.ts';
import { expandAll, launchOf } from '../../sandbox/command-line.ts';
import type { PrepareContext } from '../service-kind.ts';
import type { ContainedOptions } from './options.ts';
import type { Source } from './source.ts';

/**
 * A container for each trial, started as its image says. It shares the network of a guest, which holds only the ports of
 * the services that it refers to. Those are open before it starts.
 */
export async function imageSource(
  { image: name, dockerfile = '', command, env }: ContainedOptions,
  containers: Containers,
  { specDir }: PrepareContext,
): Promise<Source> {
  const { engine, images } = containers;
  const filled = (text: string): string => expand(text, { values: {}, references: { 'spec.dir': specDir } });
  const image = await images.get(
    name ? { image: filled(name) } : { dockerfile: resolve(specDir, filled(dockerfile)) },
  );
  await containers.runtime(image);
  const owners = placeholdersIn([command ?? '', env ?? {}] as Json).flatMap(({ type, name }) =>
    type === 'reference' ? name.replace(/\.[^.]*$/, '') : [],
  );

  return {
    ports: image.ports,
    async start({ scope, dir }) {
      const given = expandAll(env, scope);
      const launch = command && launchOf(command, scope, '/', given);
      const words = launch ? [launch.program, ...launch.args] : [];
      const others = portsOf(owners.flatMap((owner) => scope.references[`${owner}.url`] ?? []));
      const variables = variableOptions(launch ? launch.env : given, dir);
      const { name: network, guest } = await containers.start(image);
      await guest.listen(others);
      const own = engine.newName('service');
      const client = engine.start([
        ...['run', '--rm', '--name', own, '--label', engine.label, '--network', `container:${network}`],
        ...['--log-driver', 'none', '--no-healthcheck', ...variables, image.id, ...words],
      ]);
      const remove = async (): Promise<void> => {
        // The engine may still be making it. What this misses goes at the end of the run.
        for (let tries = 0; tries < 5 && client.running; tries++) {
          await engine.run(['kill', own]).catch(() => {});
          await within(client.ended, 3000);
        }
        await guest.close();
      };
      return {
        guest,
        env: { ...image.env, ...given },
        command: launch ? words : image.command,
        death: async () => client.exit && `${describeExit(client.exit)}\n${client.log}`.trim(),
        log: async () => client.log,
        async stop() {
          guest.disconnect();
          containers.later(remove());
        },
      };
    },
  };
}

/** In a file, where other users cannot list them. A file has no way to hold a line break. */
function variableOptions(env: Readonly<Record<string, string>>, dir: string): string[] {
  const pairs = Object.entries(env).map((pair) => pair.join('='));
  const file = join(dir, 'variables');
  writeFileSync(file, pairs.filter((pair) => !/[\r\n]/.test(pair)).join('\n'), { mode: 0o600 });
  return ['--env-file', file, ...pairs.flatMap((pair) => (/[\r\n]/.test(pair) ? ['--env', pair] : []))];
}
