import { z } from 'zod';
import { InputError } from '../../core/errors.ts';
import type { Json } from '../../core/json.ts';

/** Parses one part of a file, such as `result 7`, or says where it departs from what `tool` writes. */
export function shaped<Shape>(
  schema: z.ZodType<Shape>,
  value: unknown,
  { file, part, tool }: { file: string; part: string; tool: string },
): Shape {
  const { success, data, error } = schema.safeParse(value);
  if (success) return data;
  const [issue] = error.issues;
  const field = issue?.path.length ? ` at "${issue.path.join('.')}"` : '';
  throw new InputError(`${part} is not as ${tool} writes it${field}: ${issue?.message}. Mend or remove it.`, {
    file,
  });
}

/** What came from `JSON.parse` needs no second walk. */
export const anyJson = z.custom<Json>().optional();

export const anId = z.union([z.string(), z.number()]).transform(String);

/** For a field that decides no outcome: where one version of a tool writes it oddly, it is passed over. */
export function extra<Shape>(schema: z.ZodType<Shape>): z.ZodOptional<z.ZodType<Shape | undefined>> {
  return schema.optional().catch(undefined).optional();
}

export const extraNumber = extra(z.number());
export const extraText = extra(z.string());
