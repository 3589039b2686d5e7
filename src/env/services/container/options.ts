import { z } from 'zod';
import { commandSchema, type FileUse, textMapSchema } from '../../../core/schemas.ts';
import { durationSchema } from '../../../core/time.ts';
import { imageSchema } from '../../containers/options.ts';

/** The keys by which a service of any protocol comes from a container. */
export const containerShape = {
  image: imageSchema.optional().describe('An image, of which each trial gets a new container.'),
  dockerfile: z.string().min(1).optional().describe('In place of "image", a Dockerfile or its folder.'),
  compose: z
    .string()
    .min(1)
    .optional()
    .describe(
      'A compose file. Each trial gets the whole project afresh, and services that name one file share it.',
    ),
  service: z
    .string()
    .min(1)
    .optional()
    .describe('With "compose": which of its services this is. Default: the one with the same name.'),
  port: z
    .int()
    .min(1)
    .max(65_535)
    .optional()
    .describe(
      "The port inside the container. Default: the protocol's usual one, or the only one that it declares.",
    ),
};

/** For the kinds of service that have no such keys of their own. */
export const imageShape = {
  command: commandSchema
    .optional()
    .describe('With "image" or "dockerfile": in place of the image\'s own command.'),
  env: textMapSchema
    .optional()
    .describe('With "image" or "dockerfile": environment variables for the container.'),
  startTimeout: durationSchema
    .optional()
    .describe('How long the container may take to be ready. Default: 2m.'),
};

export type ContainedOptions = z.output<z.ZodObject<typeof containerShape & typeof imageShape>>;

const sources = ['image', 'dockerfile', 'compose'] as const;

export function isContained(options: ContainedOptions): boolean {
  return sources.some((key) => options[key] !== undefined);
}

/** `rivals` are the keys that say in another way where the service comes from, and `own` are those only for containers. */
export function checkContainer(rivals: readonly string[], own: readonly string[] = Object.keys(imageShape)) {
  return (given: ContainedOptions, context: z.RefinementCtx): void => {
    const refuse = (keys: readonly string[], message: string): void => {
      for (const key of keys.filter((each) => each in given))
        context.addIssue({ code: 'custom', path: [key], message });
    };
    const [source, ...others] = sources.filter((key) => key in given);
    if (!source) {
      refuse(['service', 'port', ...own], 'applies only with "image", "dockerfile" or "compose".');
      return;
    }
    refuse([...others, ...rivals], `cannot be used with "${source}". Keep one of them.`);
    if (source === 'compose')
      refuse(['command', 'env'], 'cannot be used with "compose". Set it in the compose file.');
    else refuse(['service'], 'applies only with "compose".');
  };
}

export function containerFiles({ dockerfile, compose }: ContainedOptions): FileUse[] {
  return Object.entries({ dockerfile, compose }).flatMap(([key, file]) =>
    file ? { path: [key], file } : [],
  );
}
