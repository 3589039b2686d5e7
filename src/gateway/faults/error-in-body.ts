import { defineFault } from './fault.ts';

/**
 * A 200 that holds an error and no choices. Routers such as OpenRouter answer so when the provider behind them fails, and
 * SDKs neither throw nor retry. For a stream, `server-error` has this as `inStream`.
 */
export const errorInBody = defineFault({
  kind: 'error-in-body',
  probedByDefault: true,
  needs: 'a call to Chat Completions that is not streamed',
  appliesTo: ({ kind, name, protocol, request }) =>
    kind === 'model' && name.endsWith('/chat/completions') && !protocol.streams?.(request),
  inject: async ({ protocol }) => ({ ...protocol.refusal(502), status: 200 }),
});
