import { defineFault } from './fault.ts';

export const lostResponse = defineFault({
  kind: 'lost-response',
  defaultWeight: 2,
  repeatsWrites: true,
  appliesTo: (call) => call.effect === 'write',
  async inject(_call, next) {
    // The work is only known to be done once the service has finished answering.
    await (await next())?.body.settled();
    return null;
  },
});
