import { z } from 'zod';
import { InputError } from '../../core/errors.ts';
import type { Json } from '../../core/json.ts';
import type { Usage } from '../../core/usage.ts';
import { disjoint, type Totals } from '../../gateway/protocols/models/model-api.ts';

/** Parses one part of a file, such as `result 7`, or says where it departs from what `tool` writes. */
export function parsePart<Shape>(
  schema: z.ZodType<Shape>,
  value: unknown,
  { file, part, tool }: { file: string; part: string; tool: string },
): Shape {
  const { success, data, error } = schema.safeParse(value);
  if (success) return data;
  const [issue] = error.issues;
  const field = issue?.path.length ? ` at "${issue.path.join('.')}"` : '';
  throw new InputError(`${part} is not as ${tool} writes it${field}: ${issue?.message}. Fix or remove it.`, {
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

/** From counts in which input includes the cached, and output the reasoning. Zero is how tools write an unknown price. */
export function usageFrom(
  counts: { [Key in keyof Totals]?: number | undefined },
  usd: number | undefined,
): Usage {
  const known = Object.entries(counts).filter(([, count]) => count !== undefined);
  return { ...disjoint(Object.fromEntries(known)), usd: usd || null };
}

/** A time with no zone is taken as UTC, so that it reads the same on every machine. */
export function instantOf(time: string | number | undefined): number | undefined {
  const zoned =
    typeof time === 'string' && /\d:\d\d(\.\d+)?$/.test(time) && !/[+-]\d\d:\d\d$/.test(time)
      ? `${time}Z`
      : time;
  const ms = zoned === undefined ? Number.NaN : new Date(zoned).getTime();
  return Number.isNaN(ms) ? undefined : ms;
}

export function isoTime(time: string | number | undefined): string | undefined {
  const ms = instantOf(time);
  return ms === undefined ? undefined : new Date(ms).toISOString();
}

export function msBetween(
  start: string | number | undefined,
  end: string | number | undefined,
): number | null {
  const [from, to] = [instantOf(start), instantOf(end)];
  return from === undefined || to === undefined || to < from ? null : to - from;
}

export function msFrom(seconds: number | undefined): number | null {
  return seconds === undefined ? null : seconds * 1000;
}
