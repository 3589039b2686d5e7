import { asksForScript } from './browser-requests.ts';
import { defineFault } from './fault.ts';

export const lostScript = defineFault({
  kind: 'lost-script',
  appliesTo: asksForScript,
  // An error status, since a browser silently asks again when a kept-alive connection drops.
  inject: async ({ protocol }) => protocol.refusal(503),
});
