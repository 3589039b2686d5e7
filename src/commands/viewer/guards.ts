import { createHash, timingSafeEqual } from 'node:crypto';
import type { MiddlewareHandler } from 'hono';

/** Any port, so that a forwarded one works. A name that a stranger's DNS points at loopback does not. */
const LOOPBACK = /^(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?$/i;

const appPaths = ['/', '/app.js', '/app.css'];

const headers = {
  'Content-Security-Policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  'Cross-Origin-Resource-Policy': 'same-origin',
  'X-Content-Type-Options': 'nosniff',
  'Referrer-Policy': 'same-origin',
  'Cache-Control': 'no-store',
};

/** Refuses other sites' pages, and asks for the token on all but the app's own files, which hold no run's data. */
export function guards(token: string): MiddlewareHandler {
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
  return async (context, next) => {
    for (const [name, value] of Object.entries(headers)) context.header(name, value);
    const { host = '', origin, authorization = '' } = context.req.header();
    if (!LOOPBACK.test(host))
      return context.json({ error: 'The viewer answers only at 127.0.0.1 or localhost.' }, 403);
    if (origin !== undefined && origin !== `http://${host}`)
      return context.json({ error: 'The viewer answers only its own pages.' }, 403);
    const given = context.req.query('token') ?? authorization.replace(/^Bearer /, '');
    if (!appPaths.includes(context.req.path) && !timingSafeEqual(digest(given), digest(token)))
      return context.json(
        { error: 'This needs the token of this launch. Open the address that "seatrial view" printed.' },
        403,
      );
    return next();
  };
}
