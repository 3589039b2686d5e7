import { z } from 'zod';
import { commandSchema, textMapSchema } from '../core/schemas.ts';

const spelledOut = z.strictObject({
  command: commandSchema.describe('The command.'),
  env: textMapSchema.optional().describe('Its environment variables.'),
  files: z
    .record(
      z.string().startsWith('/', 'must be an absolute path in the container.'),
      z.union([z.string().min(1), z.strictObject({ text: z.string().describe("The file's content.") })]),
    )
    .optional()
    .describe(
      "What to put in the trial's container first, by its path there: a file or folder of yours, or text.",
    ),
});

export type Solution = z.output<typeof spelledOut>;

export const solutionSchema = z
  .union([commandSchema.transform((command): Solution => ({ command })), spelledOut])
  .describe(
    'A command that does the task right. "run --solution" runs it as the agent, to show that the checks can pass.',
  );
