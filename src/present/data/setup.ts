import { z } from 'zod';
import type { RunHeader } from '../../core/run.ts';
import { count, listed } from '../../core/text.ts';

const container = z.object({ image: z.string().optional(), dockerfile: z.string().optional() }).catch({});

/** The parts of a recorded spec that say what the figures were measured on. */
const recorded = z.object({
  sandbox: container,
  tasks: z.array(z.object({ sandbox: container })).catch([]),
  agents: z
    .record(
      z.string(),
      z.object({
        command: z.unknown().optional(),
        module: z.unknown().optional(),
        isolate: z.boolean().optional(),
        runs: z.string().optional(),
        serve: z.unknown().optional(),
      }),
    )
    .catch({}),
  services: z
    .record(
      z.string(),
      z.object({ type: z.string(), script: z.unknown().optional(), upstream: z.string().optional() }),
    )
    .catch({}),
});

type Recorded = z.infer<typeof recorded>;

const UNKNOWN = 'not recorded';

/** How a run was made, for one of its agents or for all. It says nothing that the record does not show. */
export function setupOf(header: RunHeader, agent?: string): { label: string; value: string }[] {
  const { id, createdAt, seatrial, design, source } = header;
  const spec = source.type === 'spec' ? recorded.safeParse(source.spec).data : undefined;
  const sizes = [...new Set(design.tasks.map(({ trials }) => trials))].sort((a, b) => a - b);
  const trials = `${sizes.length > 1 ? `${sizes[0]} to ` : ''}${count(sizes.at(-1) ?? 0, 'trial')}`;
  const services = Object.values(spec?.services ?? {}).flatMap(({ type }) => (type === 'model' ? [] : type));
  const confined = source.type === 'spec' ? source.confined : undefined;
  return Object.entries({
    Design: listed(
      [
        design.tasks.length > 0
          ? `${count(design.tasks.length, 'task')} × ${trials} × ${count(design.cells.length, 'cell')}`
          : [],
        design.pinned ? count(design.pinned.length, 'pinned task') : [],
      ].flat(),
    ),
    Model: spec ? models(spec) : UNKNOWN,
    Services: spec ? listed([...new Set(services)]) || 'none' : UNKNOWN,
    Sandbox: spec ? sandbox(spec, agent === undefined ? design.agents : [agent], confined) : UNKNOWN,
    // An import's own date is when it was read, and not when its trials ran.
    Date: source.type === 'spec' ? `${createdAt.slice(0, 16).replace('T', ' ')} UTC` : UNKNOWN,
    Seed: String(design.seed ?? UNKNOWN),
    Run: source.type === 'spec' ? id : `imported from ${source.format}`,
    Version: `Seatrial ${seatrial}`,
  }).map(([label, value]) => ({ label, value }));
}

function models({ services }: Recorded): string {
  const found = Object.values(services).flatMap(({ type, script, upstream = '' }) => {
    if (type !== 'model') return [];
    if (script !== undefined) return 'a script, not a real model';
    // The host alone, since the rest of an address may hold a key.
    return URL.canParse(upstream) ? `live, at ${new URL(upstream).host}` : 'live';
  });
  return listed([...new Set(found)]) || 'none seen by Seatrial';
}

function sandbox(
  spec: Recorded,
  names: readonly string[],
  confined: boolean | 'commands' | undefined,
): string {
  const sources = [spec, ...spec.tasks].map(({ sandbox }) => sandbox.image ?? sandbox.dockerfile);
  const [shared, ...own] = sources;
  const images = [...new Set(own.length > 0 ? own.map((each) => each ?? shared) : [shared])];
  const [only] = images;
  if (!images.some(Boolean)) return localSandbox(spec, names, confined);
  const where = images.includes(undefined)
    ? 'containers for some tasks'
    : images.length === 1
      ? `a container of ${only}`
      : 'a container for each task';
  const hasShell = Object.values(spec.services).some(({ type }) => type === 'shell');
  const outside = names.filter((name) => {
    const { command, module, serve, isolate, runs } = spec.agents[name] ?? {};
    return !(command ?? module ?? serve) || isolate === false || (runs ? runs === 'outside' : hasShell);
  });
  if (outside.length === 0) return where;
  return `${where}, with ${listed(outside)} outside (sandbox: ${localSandbox(spec, outside, confined)})`;
}

function localSandbox(
  { agents }: Recorded,
  names: readonly string[],
  confined: boolean | 'commands' | undefined,
): string {
  const held = names.filter((name) => {
    const { command, module, isolate } = agents[name] ?? {};
    return command !== undefined || (module !== undefined && isolate !== false && confined !== 'commands');
  });
  if (held.length === 0 || confined === false) return 'none';
  if (confined === undefined) return UNKNOWN;
  return held.length === names.length ? 'bubblewrap' : `bubblewrap, for ${listed(held)} only`;
}
