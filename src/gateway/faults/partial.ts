import { defineFault } from './fault.ts';

export const partial = defineFault({
  kind: 'partial',
  defaultWeight: 1,
  repeatsWrites: true,
  async inject(call, next) {
    const reply = await next();
    return reply && call.protocol.cutShort(reply);
  },
});
