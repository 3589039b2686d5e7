import { durationSchema } from '../../core/time.ts';
import { asksForPage, asksForScript } from './browser-requests.ts';
import { defineFault } from './fault.ts';
import { latency } from './latency.ts';

export const slowPage = defineFault({
  kind: 'slow-page',
  options: { duration: durationSchema.default('3s').describe('How late the page or script comes.') },
  appliesTo: (call) => asksForPage(call) || asksForScript(call),
  inject: latency.inject,
});
