import { z } from 'zod';
import { isObject } from '../../core/json.ts';
import { jsonSchema, textMapSchema } from '../../core/schemas.ts';
import { durationSchema } from '../../core/time.ts';
import { outputSchema } from '../output.ts';
import { presetNames, protocols } from './presets/index.ts';

/** The keys of any agent that is asked over HTTP, whoever starts it. */
export const webOptions = {
  url: z
    .string()
    .regex(/^(https?:\/\/[^\s/]|\$\{|\/)/, 'must be an address that starts with http:// or https://.')
    .describe(
      'Where each turn is sent, as a POST. Alone, it is the address of an agent that is already running. With "serve" it is a path, such as /chat.',
    ),
  headers: textMapSchema.optional().describe('Headers for each request to "url".'),
  body: jsonSchema
    .optional()
    .describe(
      'The body of the POST. Text is sent as text, and anything else as JSON. Values are encoded for the "content-type" in "headers". The default has "input", and in a conversation also "messages".',
    ),
  form: z
    .record(z.string(), jsonSchema)
    .optional()
    .describe(
      'The fields of a form, in place of "body". For multipart, set that "content-type" in "headers".',
    ),
  preset: z
    .enum(presetNames)
    .optional()
    .describe(
      'The protocol that "url" speaks. "body" then adds fields, such as "model". "sse" and "ndjson" only say how the reply is framed.',
    ),
  output: outputSchema.optional(),
  settle: durationSchema
    .optional()
    .describe(
      "How long the app must make no new call after its last reply, before the trial is graded. Default: 2s. After a 202 it is 10s, or the agent's timeout until the first call.",
    ),
};

export type WebOptions = z.output<z.ZodObject<typeof webOptions>>;

/** A refinement: settings that would be ignored without a word. */
export function checkRequest({ preset, body, form }: Partial<WebOptions>, context: z.RefinementCtx): void {
  const add = (key: string, message: string): void =>
    context.addIssue({ code: 'custom', path: [key], message });
  if (form && body !== undefined) add('form', 'cannot be used with "body". Keep one of them.');
  if (!preset || !protocols[preset]) return;
  if (form)
    add('form', `cannot be used with the preset "${preset}", which sends JSON. Add fields with "body".`);
  if (body !== undefined && !isObject(body))
    add('body', 'must be a map with a preset, such as { model: my-agent }.');
}
