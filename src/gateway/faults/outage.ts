import { defineFault } from './fault.ts';

export const outage = defineFault({
  kind: 'outage',
  async inject(call, _next, { linger, covers }) {
    linger((later) => (covers(later) ? later.protocol.refusal(503) : undefined));
    return call.protocol.refusal(503);
  },
});
