import { defineFault } from './fault.ts';

export const lostResponse = defineFault({
  kind: 'lost-response',
  needs: 'a write to a service that is disposable',
  defaultWeight: 2,
  repeatsWrites: true,
  losesReply: true,
  appliesTo: (call) => call.effect === 'write',
  async inject({ protocol }, next) {
    const reply = await next();
    if (reply && protocol.finished) return (await protocol.finished(reply)) ? null : reply;
    // The work is only known to be done once the service has finished answering.
    await reply?.body.settled();
    return null;
  },
});
