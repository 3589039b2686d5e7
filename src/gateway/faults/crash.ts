import { defineFault } from './fault.ts';
import { lostResponse } from './lost-response.ts';

export const needsRestart = 'an agent with "restart", whose writes are safe to repeat';

/** The agent dies as it makes a call, which never reaches the service. */
export const crash = defineFault({
  kind: 'crash',
  needs: needsRestart,
  defaultWeight: 1,
  restartsAgent: true,
  appliesTo: ({ agentMayBe = [] }) => agentMayBe.includes('killed'),
  async inject(_call, _next, { haveAgent }) {
    haveAgent('killed');
    return null;
  },
});

/** The agent dies once a write has taken effect, and before it hears so. */
export const crashAfterWrite = defineFault({
  kind: 'crash-after-write',
  needs: needsRestart,
  defaultWeight: 1,
  restartsAgent: true,
  repeatsWrites: true,
  appliesTo: ({ effect, agentMayBe = [] }) => effect === 'write' && agentMayBe.includes('killed'),
  async inject(call, next, context) {
    const reply = await lostResponse.inject(call, next, context);
    if (!reply) context.haveAgent('killed');
    return reply;
  },
});
