import { durationSchema, milliseconds } from '../../core/time.ts';
import { defineFault } from './fault.ts';

/** A model's stream goes silent halfway. A sound agent gives up on it, drops the half that it has, and asks again. */
export const stalledStream = defineFault({
  kind: 'stalled-stream',
  needs: "a model's stream",
  // SDKs put no limit on a stream that has begun, so the silence needs an end of its own.
  options: {
    duration: durationSchema
      .default('5s')
      .describe('How long the silence lasts before the connection drops.'),
  },
  defaultWeight: 1,
  appliesTo: ({ protocol, request }) => protocol.streams?.(request) ?? false,
  async inject({ protocol }, next, { options, wait }) {
    const real = await next();
    return real && (protocol.stalled?.(real, () => wait(milliseconds(options.duration))) ?? real);
  },
});
