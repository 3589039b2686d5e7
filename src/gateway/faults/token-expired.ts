import type { Call, Reply } from '../../core/call.ts';
import { withoutScheme } from '../../core/headers.ts';
import { isObject, type Json } from '../../core/json.ts';
import { namesCredential } from '../../core/secrets.ts';
import type { HeaderList } from '../../core/step.ts';
import { escapeRegExp } from '../../core/text.ts';
import { defineFault } from './fault.ts';
import { type History, type PastCall, textOf } from './history.ts';

/** A token that the agent got during the trial gives 401 until it gets another. One from its settings never expires. */
export const tokenExpired = defineFault({
  kind: 'token-expired',
  needs: 'a token that the agent got during the trial',
  defaultWeight: 1,
  appliesTo: (call, _earlier, history) => issuedToken(call, history) !== undefined,
  async inject(call, next, { history, linger }) {
    const issued = issuedToken(call, history);
    if (!issued) return next();
    const { token, issuer } = issued;
    const expiredAt = history.count;
    // A test server may hand out the same token every time.
    const isRenewed = (): boolean => history.since(expiredAt).some((past) => gives(past, token));
    linger((later) =>
      tokensIn(later.request.headers, later.arguments).includes(token) &&
      !signsIn(later, issuer) &&
      !isRenewed()
        ? unauthorized(later)
        : undefined,
    );
    return unauthorized(call);
  },
});

function issuedToken(call: Call, { calls }: History): { token: string; issuer: PastCall } | undefined {
  if (call.kind !== 'tool') return undefined;
  for (const token of tokensIn(call.request.headers, call.arguments)) {
    const wasSent = (past: PastCall): boolean => tokensIn(past.headers, past.arguments).includes(token);
    const first = calls.find((past) => wasSent(past) || gives(past, token));
    if (first && !wasSent(first) && !signsIn(call, first)) return { token, issuer: first };
  }
  return undefined;
}

/** The way to a new token must stay open, though clients send the old one along on it. */
function signsIn({ service, name }: Call, issuer: PastCall): boolean {
  return (
    (service === issuer.service && name === issuer.name) ||
    /(^|[^a-z])(log[_-]?in|sign[_-]?in|o?auth(enticate)?|refresh|tokens?)([^a-z]|$)/i.test(name)
  );
}

/** A page's cursor and a card are also called tokens, so an argument must say what kind it is. */
const tokenArgument = /^((access|auth|session|api|bearer)[_-]?token|jwt)$/i;
const sessionCookie = /^(?!.*[cx]srf).*(sess|auth|token|sid|jwt)/i;

function tokensIn(headers: HeaderList, given: Json): string[] {
  const tokens: string[] = [];
  for (const [name, value] of headers) {
    if (name.toLowerCase() === 'cookie') {
      for (const [, cookie = '', token = ''] of value.matchAll(/([^=;\s]+)=([^;]+)/g))
        if (sessionCookie.test(cookie)) tokens.push(token);
    } else if (namesCredential(name) && !/[cx]srf|idempot|client/i.test(name))
      tokens.push(withoutScheme(value));
  }
  if (isObject(given))
    for (const name in given) {
      const value = given[name];
      if (typeof value === 'string' && tokenArgument.test(name)) tokens.push(value);
    }
  return tokens.filter((token) => token.length > 1);
}

/** Whether a reply holds the token as a whole value: in JSON, in a form, in a header or cookie, or alone. */
function gives(past: PastCall, token: string): boolean {
  const texts = [textOf(past), ...past.reply.headers.map(([, value]) => value)];
  const holding = texts.filter((text) => text.includes(token));
  if (holding.length === 0) return false;
  const whole = new RegExp(`(^|["=\\s])${escapeRegExp(token)}($|[\\\\"&;\\s])`);
  return holding.some((text) => whole.test(text));
}

/** As RFC 6750 has it. */
function unauthorized({ protocol }: Call): Reply {
  const refusal = protocol.refusal(401);
  const challenge = 'Bearer error="invalid_token", error_description="The access token expired"';
  return { ...refusal, headers: [...refusal.headers, ['www-authenticate', challenge]] };
}
