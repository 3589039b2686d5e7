import { defineFault } from './fault.ts';

export const stale = defineFault({
  kind: 'stale',
  needs: 'a repeated read',
  appliesTo: (_call, earlier) => earlier !== undefined,
  inject: async ({ protocol }, next, { earlier }) =>
    (earlier && protocol.repeated ? await protocol.repeated(earlier) : earlier) ?? next(),
});
