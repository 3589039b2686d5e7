import { z } from 'zod';
import { checkContainer, containerShape, imageShape } from '../container/options.ts';
import { serverSchema } from '../wire/address.ts';

export const schemes = ['postgres', 'postgresql'];

export const postgresOptions = z
  .strictObject({
    type: z.literal('postgres'),
    fixture: z
      .string()
      .optional()
      .describe(
        "A .sql file, such as pg_dump's output, or SQL written here. Its OWNER TO, GRANT and REVOKE are left out.",
      ),
    server: serverSchema(schemes).describe(
      'A running server, as "postgres://…". Add "?sslmode=require" or "verify-full" for TLS. The account must be able to create databases, and roles that log in by password. Default: Seatrial starts a server.',
    ),
    ...containerShape,
    ...imageShape,
  })
  .superRefine(checkContainer(['server']));

export type PostgresOptions = z.output<typeof postgresOptions>;

export function fixtureFile(fixture: string): string | undefined {
  return /^[^\n;]+\.(p?g?sql|dump)$/i.test(fixture) ? fixture : undefined;
}
