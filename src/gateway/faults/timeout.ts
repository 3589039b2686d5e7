import { durationSchema, milliseconds } from '../../core/time.ts';
import { defineFault } from './fault.ts';

export const timeout = defineFault({
  kind: 'timeout',
  // Model SDKs wait ten minutes by default, so the silence needs an end of its own.
  options: {
    duration: durationSchema
      .default('5s')
      .describe('How long the silence lasts before the connection drops.'),
  },
  defaultWeight: 1,
  async inject(_call, _next, { options, wait }) {
    await wait(milliseconds(options.duration));
    return null;
  },
});
