import { z } from 'zod';
import { builtInKinds } from './plugin.ts';
import { specSchema } from './schema.ts';

/** The JSON Schema that editors use to complete and check a spec. It knows the built-in kinds only. */
export function specJsonSchema(): z.core.JSONSchema.JSONSchema {
  const schema = z.toJSONSchema(specSchema(builtInKinds), { io: 'input', target: 'draft-7', reused: 'ref' });
  return { title: 'Seatrial spec', ...schema };
}
