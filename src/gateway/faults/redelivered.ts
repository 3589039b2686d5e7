import { needsRestart } from './crash.ts';
import { defineFault } from './fault.ts';

/**
 * The request that led to this call is delivered again, once the agent has answered it. It is not in the default mix,
 * since an agent whose requests carry no id cannot tell a repeat from a new one.
 */
export const redelivered = defineFault({
  kind: 'redelivered',
  needs: needsRestart,
  probedByDefault: true,
  restartsAgent: true,
  repeatsWrites: true,
  appliesTo: ({ agentMayBe = [] }) => agentMayBe.includes('asked-again'),
  inject(_call, next, { haveAgent }) {
    haveAgent('asked-again');
    return next();
  },
});
