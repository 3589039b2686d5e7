import type { Call } from '../../core/call.ts';
import { header } from '../../core/headers.ts';
import { jsonReply } from '../protocols/content.ts';
import { messageIn } from '../protocols/mcp/framing.ts';
import { errorCodes, errorResponse, sessionHeader, shimAgent } from '../protocols/mcp/message.ts';
import { defineFault } from './fault.ts';

/** An MCP server forgets the session, as after a restart, and answers 404 until the client initialises again. */
export const sessionExpired = defineFault({
  kind: 'session-expired',
  needs: 'an MCP session over HTTP',
  defaultWeight: 1,
  reachesSessionCalls: true,
  // Over stdio there is no session to lose, though our shim has one with the gateway.
  appliesTo: (call) =>
    call.kind === 'tool' &&
    sessionOf(call) !== undefined &&
    header(call.request.headers, 'user-agent') !== shimAgent,
  async inject(call, _next, { history, linger }) {
    const [lost, lostAt] = [sessionOf(call), history.count];
    const isRenewed = (): boolean =>
      history.since(lostAt).some(({ reply }) => header(reply.headers, sessionHeader) === lost);
    const notFound = ({ request }: Call): ReturnType<typeof jsonReply> =>
      jsonReply(404, errorResponse(messageIn(request)?.id, errorCodes.sessionNotFound, 'Session not found'));
    linger((later) =>
      later.service === call.service &&
      sessionOf(later) === lost &&
      messageIn(later.request)?.method !== 'initialize' &&
      !isRenewed()
        ? notFound(later)
        : undefined,
    );
    return notFound(call);
  },
});

function sessionOf({ request }: Call): string | undefined {
  return header(request.headers, sessionHeader);
}
