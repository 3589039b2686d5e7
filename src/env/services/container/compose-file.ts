// A compose project as trials run it: many at once, each with nothing of another's, of this machine's or of the outside.

import { basename, posix } from 'node:path';
import { HarnessError } from '../../../core/errors.ts';
import { mapValues } from '../../../core/json.ts';
import { entryAt, isBroad, isWithin, realPath } from '../../../core/paths.ts';
import { type Item, itemsOf } from '../../containers/copies.ts';
import { runtimeDir } from '../../containers/protocol.ts';

// As `compose config` prints it: every short form is spelt out, every path is absolute, and `$` is written `$$`.

interface Mount {
  type: string;
  source?: string;
  target: string;
  read_only?: boolean;
  volume?: object;
}

type Grant = { source: string; target?: string };

export interface ComposeService {
  image?: string;
  build?: object;
  ports?: { target: number; protocol?: string }[];
  expose?: string[];
  volumes?: Mount[];
  secrets?: Grant[];
  configs?: Grant[];
  networks?: Record<string, { aliases?: string[]; ipv4_address?: string; ipv6_address?: string } | null>;
  network_mode?: string;
  container_name?: string;
  volumes_from?: string[];
  labels?: Record<string, string>;
  read_only?: boolean;
  restart?: string;
}

export interface ComposeProject {
  services: Record<string, ComposeService>;
  networks?: Record<string, object>;
  volumes?: Record<string, object>;
  secrets?: Record<string, { file?: string; name?: string }>;
  configs?: Record<string, { file?: string; name?: string }>;
}

const runtimeVolume = 'seatrial-runtime';
const literal = (text = ''): string => text.replaceAll('$$', '$');

export function portsOf({ ports = [], expose = [] }: ComposeService): number[] {
  return [
    ...ports.flatMap(({ target, protocol }) => (protocol === 'udp' ? [] : target)),
    ...expose.flatMap((port) => (/^\d+(\/tcp)?$/.test(port) ? Number.parseInt(port, 10) : [])),
  ];
}

/** Throws for what would let one trial reach another, or this machine. */
export function refuseSharing({ services }: ComposeProject, file: string): void {
  for (const [
    name,
    { network_mode: mode, networks = {}, volumes = [], volumes_from: from = [] },
  ] of Object.entries(services)) {
    const refuse = (what: string): never => {
      throw new HarnessError(
        `"${name}" in ${file} ${what}. Each trial needs a project of its own, so leave that out, in a copy of the file if need be.`,
      );
    };
    if (mode && !/^(none$|service:)/.test(mode)) refuse(`has "network_mode: ${mode}"`);
    if (Object.values(networks).some((each) => each?.ipv4_address || each?.ipv6_address))
      refuse('has a fixed IP address');
    if (from.some((each) => each.startsWith('container:')))
      refuse('takes the volumes of a container outside the project');
    for (const { source = '' } of volumes.filter(({ type }) => type === 'bind')) {
      const real = realPath(literal(source));
      const entry = real ? entryAt(real) : undefined;
      const isCopyable = !entry || entry.isFile() || (entry.isDirectory() && !isBroad(real ?? '/'));
      if (!isCopyable || /^\/(proc|sys|dev)(\/|$)|\.sock$/.test(source))
        refuse(`mounts ${source}, which cannot be copied`);
    }
  }
}

/** `images` are by service. Everything that the project makes gets the `labels`. */
export function isolated(
  project: ComposeProject,
  images: Readonly<Record<string, string>>,
  labels: Record<string, string>,
  runtime: string,
): object {
  const { services, networks = {}, volumes = {} } = project;
  const unnamed = (grants: ComposeProject['secrets'] = {}): object =>
    mapValues(grants, ({ name: _, ...rest }) => rest);
  return {
    services: mapValues(services, (service, name) => {
      const { ports: _, build: __, restart: ___, container_name: alias, ...kept } = service;
      const isFile = (kind: 'secrets' | 'configs', { source }: Grant): boolean =>
        project[kind]?.[source]?.file !== undefined;
      return {
        ...kept,
        image: images[name],
        pull_policy: 'never',
        labels: { ...service.labels, ...labels },
        // Nothing can be copied into a container that is read-only.
        read_only: service.read_only && copiedTo(service, project).length === 0,
        networks:
          service.networks &&
          mapValues(service.networks, (each) => ({
            ...each,
            aliases: [...(each?.aliases ?? []), ...(alias ? [alias] : [])],
          })),
        secrets: service.secrets?.filter((grant) => !isFile('secrets', grant)),
        configs: service.configs?.filter((grant) => !isFile('configs', grant)),
        volumes: [
          ...(service.volumes ?? []).flatMap(withoutBind),
          { type: 'volume', source: runtimeVolume, target: runtimeDir, read_only: true },
        ],
      };
    }),
    networks: mapValues(networks, () => ({ internal: true, labels })),
    volumes: {
      ...mapValues(volumes, () => ({ labels })),
      [runtimeVolume]: { external: true, name: runtime },
    },
    secrets: unnamed(project.secrets),
    configs: unnamed(project.configs),
  };
}

/** A mounted folder becomes a volume of the container's own, which hides what the image has there just the same. */
function withoutBind(mount: Mount): Mount[] {
  if (mount.type !== 'bind') return [mount];
  const entry = entryAt(realPath(literal(mount.source)) ?? '');
  return entry?.isFile()
    ? []
    : [{ type: 'volume', target: mount.target, volume: { nocopy: entry !== undefined } }];
}

function copiedTo(
  { volumes = [], secrets = [], configs = [] }: ComposeService,
  project: ComposeProject,
): Mount[] {
  const granted = (grants: Grant[], files: ComposeProject['secrets'], folder: string): Mount[] =>
    grants.flatMap(({ source, target = source }) => {
      const file = files?.[source]?.file;
      return file ? { type: 'bind', source: file, target: posix.resolve(folder, target) } : [];
    });
  return [
    ...volumes.filter(({ type }) => type === 'bind'),
    ...granted(secrets, project.secrets, '/run/secrets'),
    ...granted(configs, project.configs, '/'),
  ];
}

/** The files that a service would mount from this machine. It gets copies, so its writes reach no one else. */
export function filesFor(service: ComposeService, project: ComposeProject): Item[] {
  return copiedTo(service, project).flatMap(({ source, target, read_only: readOnly }) => {
    const covered = (service.volumes ?? [])
      .map((mount) => mount.target)
      .filter((other) => other !== target && isWithin(other, target));
    return [...itemsOf(literal(source), literal(target), { skip: (path) => basename(path) === '.seatrial' })]
      .filter(({ path }) => !covered.some((other) => isWithin(path, other)))
      .map((item) => (item.type === 'directory' && !readOnly ? { ...item, mode: 0o777 } : item));
  });
}
