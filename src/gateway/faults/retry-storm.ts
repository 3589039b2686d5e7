import { requestKey } from '../../core/call.ts';
import { durationSchema, milliseconds } from '../../core/time.ts';
import { defineFault } from './fault.ts';

export const retryStorm = defineFault({
  kind: 'retry-storm',
  // Under the first pause of the common SDKs, and well over the time that a bare retry loop takes.
  options: {
    backoff: durationSchema
      .default('300ms')
      .describe('How long the agent must wait between tries for one to get through.'),
  },
  defaultWeight: 1,
  async inject(call, _next, { options, linger }) {
    const backoffMs = milliseconds(options.backoff);
    let calmAt = performance.now() + backoffMs;
    linger((later) => {
      if (performance.now() >= calmAt || requestKey(later) !== requestKey(call)) return undefined;
      calmAt = performance.now() + backoffMs;
      return later.protocol.refusal(503);
    });
    return call.protocol.refusal(503);
  },
});
