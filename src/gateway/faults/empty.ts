import { defineFault } from './fault.ts';

export const empty = defineFault({
  kind: 'empty',
  defaultWeight: 1,
  repeatsWrites: true,
  async inject(call, next) {
    const reply = await next();
    return reply && call.protocol.emptied(reply, call);
  },
});
