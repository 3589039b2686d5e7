import { defineFault } from './fault.ts';

export const malformed = defineFault({
  kind: 'malformed',
  defaultWeight: 1,
  repeatsWrites: true,
  async inject(call, next) {
    const reply = await next();
    return reply && call.protocol.garbled(reply);
  },
});
