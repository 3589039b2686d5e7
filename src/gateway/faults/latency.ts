import { durationSchema, milliseconds } from '../../core/time.ts';
import { defineFault } from './fault.ts';

export const latency = defineFault({
  kind: 'latency',
  options: { duration: durationSchema.default('1s').describe('How late the reply comes.') },
  defaultWeight: 2,
  onlyDelays: true,
  async inject(_call, next, { options, wait }) {
    const reply = await next();
    await wait(milliseconds(options.duration));
    return reply;
  },
});
