import { type Call, isSuccess } from '../../core/call.ts';
import { defineFault } from './fault.ts';

/** The cursor of our second page. It is all digits, since Redis's clients read theirs as a number. */
const ownCursor = '4096040960';

/** A list comes in two pages, where its protocol lets a server choose that. The gateway serves the second. */
export const paged = defineFault({
  kind: 'paged',
  needs: 'a list from MCP, S3 or Redis',
  probedByDefault: true,
  reachesSessionCalls: true,
  appliesTo: (call) => (call.protocol.paging?.isList(call) ?? false) && !continues(call, ownCursor),
  async inject(call, next, { history, linger }) {
    const real = await next();
    const cursor = `${ownCursor}${history.count}`;
    const pages = real && isSuccess(real) ? await call.protocol.paging?.split(real, cursor) : undefined;
    if (!pages) return real;
    const [first, rest] = pages;
    linger((later) =>
      later.service === call.service && continues(later, cursor)
        ? Promise.resolve(later.protocol.repeated?.(rest)).then((reply) => reply ?? rest)
        : undefined,
    );
    return first;
  },
});

function continues(call: Call, cursor: string): boolean {
  return call.protocol.paging !== undefined && JSON.stringify(call.arguments).includes(cursor);
}
