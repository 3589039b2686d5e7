import { z } from 'zod';
import { jsonSchema } from '../../../../core/schemas.ts';

export const openApiShape = {
  openapi: z
    .string()
    .min(1)
    .optional()
    .describe(
      'An OpenAPI 3 file, in JSON or YAML. The service is a stand-in for that API, with state for each trial, and "module" may take over single operations. Beside "command" or "url", the file only describes the service.',
    ),
  fixture: z
    .union([z.string().min(1), z.record(z.string(), jsonSchema)])
    .optional()
    .describe(
      'With "openapi": the items that each trial starts with, by path. A map, or a .json or .yaml file of one.',
    ),
  idempotencyHeader: z
    .string()
    .min(1)
    .optional()
    .describe(
      'With "openapi": the header in which the real API takes an idempotency key, if the file does not declare it.',
    ),
};

export function fixtureFile(fixture: string): string | undefined {
  return /^[^\n{]*\.(json|ya?ml)$/i.test(fixture) && !fixture.includes(': ') ? fixture : undefined;
}
