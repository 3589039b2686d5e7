import type { Call } from '../../core/call.ts';
import { header } from '../../core/headers.ts';

// Browsers send Sec-Fetch-Dest only to https and loopback addresses, so each test has a second sign to go by.

/** A browser's request for a page to show. */
export function asksForPage({ protocol, request: { headers } }: Call): boolean {
  if (!protocol.appended) return false;
  const destination = header(headers, 'sec-fetch-dest');
  return destination === undefined
    ? (header(headers, 'accept') ?? '').startsWith('text/html')
    : ['document', 'iframe', 'frame'].includes(destination);
}

/** A browser's request for a script to run. */
export function asksForScript({ protocol, request: { method, path, headers } }: Call): boolean {
  if (!protocol.appended || method !== 'GET') return false;
  const destination = header(headers, 'sec-fetch-dest');
  return destination === undefined
    ? /^[^?]*\.m?js(\?|$)/.test(path) && (header(headers, 'user-agent') ?? '').startsWith('Mozilla/')
    : destination === 'script';
}
