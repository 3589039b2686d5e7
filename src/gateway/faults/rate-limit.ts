import { requestKey } from '../../core/call.ts';
import { durationSchema, milliseconds } from '../../core/time.ts';
import { defineFault } from './fault.ts';

/** Timers may fire a little early, and an agent that obeyed the header must not be blamed for that. */
const graceMs = 5;

export const rateLimit = defineFault({
  kind: 'rate-limit',
  options: {
    retryAfter: durationSchema
      .default('1s')
      .describe('The wait that Retry-After asks for. An earlier retry gets another 429.'),
  },
  defaultWeight: 3,
  async inject(call, _next, { options, linger }) {
    const retryAfterMs = milliseconds(options.retryAfter);
    const until = performance.now() + retryAfterMs;
    linger((later) => {
      const leftMs = until - performance.now();
      return leftMs > graceMs && requestKey(later) === requestKey(call)
        ? later.protocol.refusal(429, leftMs)
        : undefined;
    });
    return call.protocol.refusal(429, retryAfterMs);
  },
});
