import { defineFault } from './fault.ts';

/** An MCP server cannot list its tools, once. A sound agent asks again or stops, and does not go on without them. */
export const failedListing = defineFault({
  kind: 'failed-listing',
  probedByDefault: true,
  needs: 'an MCP server whose tools the agent lists',
  reachesSessionCalls: true,
  appliesTo: ({ kind, name }) => kind === 'session' && name === 'tools/list',
  inject: async ({ protocol }) => protocol.refusal(503),
});
