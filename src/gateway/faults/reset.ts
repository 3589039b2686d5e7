import { defineFault } from './fault.ts';

export const reset = defineFault({
  kind: 'reset',
  defaultWeight: 1,
  inject: async () => null,
});
