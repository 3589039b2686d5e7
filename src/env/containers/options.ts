import { posix } from 'node:path';
import { z } from 'zod';
import { textMapSchema } from '../../core/schemas.ts';
import { sizeSchema } from '../sandbox/limit-schema.ts';

export const imageSchema = z.string().regex(/^[^-\s].*$/, "must be an image's name, such as python:3.13.");

/** The keys of `sandbox` that describe a container. A task may have them too. */
export const containerSchema = z
  .strictObject({
    image: imageSchema.describe(
      'Runs each trial in a container of this image, on Docker or Podman. May hold {{variables}}.',
    ),
    dockerfile: z
      .string()
      .min(1)
      .describe('In place of "image", a Dockerfile or its folder. It is built once for a run.'),
    context: z
      .string()
      .min(1)
      .describe('With "dockerfile": the folder to build in. Default: the Dockerfile\'s own.'),
    workdir: z
      .string()
      .startsWith('/', 'must be an absolute path in the container.')
      .overwrite((path) => posix.resolve(path))
      .describe(
        "${trial.dir} in the container. Programs start there, and its changes are recorded. Default: the image's WORKDIR, or /workspace.",
      ),
    user: z.coerce
      .string<string | number>()
      .min(1)
      .describe("Who runs the container's programs, by name or number. Default: the image's USER."),
    env: textMapSchema.describe("Variables for every program in the container, beside the image's own."),
    memory: sizeSchema.describe(
      "The container's memory, checks included. Default: the agent's limits.memory, and at least 4GB.",
    ),
    cpus: z.number().min(0.01).describe('How many cores the container may keep busy. Default: all.'),
    keepProcesses: z
      .boolean()
      .describe(
        'With true, what the agent leaves running in the container, such as a server, is still there for the checks.',
      ),
  })
  .partial();

export type ContainerOptions = z.output<typeof containerSchema>;

/** A task's container: the spec's `sandbox`, with the task's own keys over it. Undefined if neither names an image. */
export function containerOf(
  shared: ContainerOptions | string | undefined,
  own?: ContainerOptions,
): ContainerOptions | undefined {
  if (typeof shared !== 'object' && !own) return undefined;
  const options = withKeys(typeof shared === 'object' ? shared : {}, own ?? {});
  return options.image || options.dockerfile ? options : undefined;
}

/** An image of its own takes the place of a Dockerfile, and the other way round. Variables add up. */
export function withKeys(shared: ContainerOptions, own: ContainerOptions): ContainerOptions {
  const { image: _, dockerfile: __, context: ___, ...rest } = shared;
  const env = shared.env && own.env && { env: { ...shared.env, ...own.env } };
  return { ...(own.image || own.dockerfile ? rest : shared), ...own, ...env };
}
