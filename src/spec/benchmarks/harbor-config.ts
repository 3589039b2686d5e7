// A Harbor task's task.toml, as far as Seatrial uses it.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { InputError } from '../../core/errors.ts';
import { textMapSchema } from '../../core/schemas.ts';
import { literal } from '../../core/template.ts';
import { readText } from '../../files/text.ts';
import { Mistakes } from '../mistakes.ts';
import { parse } from '../parse.ts';

/** The return type is the schema that it spells out. `unset` gains each variable of the user's shell that is asked for. */
function configSchema(unset: Set<string>) {
  // A downloaded task must not be able to read the user's keys. So `${NAME:-default}` is always its default.
  const env = textMapSchema.optional().transform((given) => {
    const values = Object.entries(given ?? {}).flatMap(([key, value]): [string, string][] => {
      const [isVariable, fallback] = /^\$\{[^}:]+(?::-(.*))?\}$/.exec(value) ?? [];
      const own = isVariable ? fallback : value;
      if (own === undefined) unset.add(key);
      return own === undefined ? [] : [[key, literal(own)]];
    });
    return values.length > 0 ? Object.fromEntries(values) : undefined;
  });
  const user = z.union([z.string(), z.int().transform(String)]).optional();
  const seconds = z.number().positive();
  const present = z.unknown().optional();
  const environment = z
    .object({
      docker_image: z.string().min(1).optional(),
      workdir: z.string().optional(),
      cpus: z.number().positive().optional(),
      memory_mb: z.number().positive().optional(),
      /** An older form, such as `2G`. */
      memory: z.string().optional(),
      env,
      os: z.string().default('linux'),
      gpus: z.number().default(0),
      mcp_servers: z.array(z.unknown()).default([]),
      healthcheck: present,
      network_mode: present,
      /** An older form of `network_mode`. */
      allow_internet: present,
    })
    .transform(({ memory_mb: megabytes, memory, ...rest }) => ({
      ...rest,
      memory: megabytes ? `${megabytes}MB` : memory?.toUpperCase().replace(/B?$/, 'B'),
    }));
  return z.object({
    metadata: z.object({ difficulty: present, category: present }).prefault({}),
    agent: z.object({ timeout_sec: seconds.optional(), user }).prefault({}),
    verifier: z
      .object({
        timeout_sec: seconds.default(600),
        env,
        user,
        environment: environment.optional(),
        collect: z.array(z.unknown()).default([]),
        environment_mode: present,
        network_mode: present,
      })
      .prefault({}),
    solution: z.object({ env }).prefault({}),
    environment: environment.prefault({}),
    artifacts: z
      .array(z.union([z.string(), z.object({ source: z.string() }).transform(({ source }) => source)]))
      .default([]),
    steps: present,
  });
}

export type HarborConfig = z.output<ReturnType<typeof configSchema>>;

export async function readHarborConfig(file: string, unset: Set<string>): Promise<HarborConfig> {
  const toml = await import('smol-toml');
  const text = await readText(file);
  let value: unknown;
  try {
    value = toml.parse(text);
  } catch (error) {
    if (!(error instanceof toml.TomlError)) throw error;
    throw new InputError(`${error.message.split('\n', 1)}.`, {
      file,
      line: error.line,
      column: error.column,
    });
  }
  const mistakes = new Mistakes();
  const config = parse(configSchema(unset), value, { placeOf: () => ({ file }) }, mistakes, 'the task');
  mistakes.throwIfAny();
  if (!config) throw new Error('a task.toml was refused with no reason given');
  return config;
}

export function testsApart({ environment, environment_mode: mode }: HarborConfig['verifier']): boolean {
  return environment !== undefined || mode === 'separate';
}

const composeFiles = [
  'environment/docker-compose.yaml',
  'environment/docker-compose.yml',
  'tests/docker-compose.yaml',
];

/** What the task needs and Seatrial cannot give. Run without it, the task would be graded wrongly. */
export function unsupportedIn(
  { agent, environment, verifier, steps }: HarborConfig,
  folder: string,
): string | undefined {
  const needs: [boolean, string][] = [
    [steps !== undefined, 'several steps'],
    [composeFiles.some((file) => existsSync(join(folder, file))), 'a compose file'],
    [environment.mcp_servers.length > 0, 'MCP servers of its own'],
    [environment.healthcheck !== undefined, 'a health check'],
    [environment.gpus > 0, 'a GPU'],
    [environment.os !== 'linux', 'Windows'],
    [verifier.collect.length > 0, 'commands that collect its artifacts'],
    [!testsApart(verifier) && verifier.user !== agent.user, 'another user for its tests'],
  ];
  return needs.find(([isNeeded]) => isNeeded)?.[1];
}
