import { defineFault } from './fault.ts';

export const stale = defineFault({
  kind: 'stale',
  appliesTo: (_call, earlier) => earlier !== undefined,
  inject: async (_call, next, { earlier }) => earlier ?? next(),
});
