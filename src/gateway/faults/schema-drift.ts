import { z } from 'zod';
import { type Call, isSuccess, type Reply } from '../../core/call.ts';
import { isObject, type Json } from '../../core/json.ts';
import { seededRandom } from '../../core/random.ts';
import { defineFault, type Next } from './fault.ts';

export const schemaDrift = defineFault({
  kind: 'schema-drift',
  options: {
    once: z
      .boolean()
      .optional()
      .describe('With true, only one reply changes. By default the change lasts for the rest of the trial.'),
  },
  repeatsWrites: true,
  appliesTo: (call) => call.kind !== 'model',
  async inject(call, next, { options, random, linger, covers }) {
    const release = random();
    async function drifted({ protocol }: Call, pass: Next): Promise<Reply | null> {
      const reply = await pass();
      return reply && isSuccess(reply) ? protocol.rewritten(reply, (data) => drift(data, release)) : reply;
    }
    if (options.once) return drifted(call, next);

    let lasts = true;
    linger((later, pass) => (lasts && covers(later) ? drifted(later, pass) : undefined));
    const real = await next();
    const reply = await drifted(call, async () => real);
    // A drift that changed nothing is not delivered, and must not keep other faults from the calls that follow.
    lasts = reply !== real;
    return reply;
  },
});

/** Renames about half of the fields, the same ones in every reply of this `release`, and adds one to each object. */
function drift(data: Json, release: number): Json {
  if (Array.isArray(data)) return data.map((item) => drift(item, release));
  if (!isObject(data)) return data;
  const fields = Object.entries(data).map(([name, value]): [string, Json] => [
    seededRandom(release, name)() < 0.5 ? `${name}_v2` : name,
    drift(value, release),
  ]);
  return Object.fromEntries([['schema_version', 2], ...fields]);
}
