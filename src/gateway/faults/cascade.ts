import { z } from 'zod';
import { defineFault } from './fault.ts';

export const cascade = defineFault({
  kind: 'cascade',
  // Counted in calls and not in time, so that a slow machine meets the same burst as a fast one.
  options: { calls: z.int().min(1).default(2).describe('How many calls fail.') },
  defaultWeight: 1,
  async inject(call, _next, { options, linger }) {
    const refused = new Map([[call.service, 1]]);
    linger((later) => {
      const soFar = refused.get(later.service) ?? 0;
      if (soFar >= options.calls) return undefined;
      refused.set(later.service, soFar + 1);
      return later.protocol.refusal(503);
    });
    return call.protocol.refusal(503);
  },
});
