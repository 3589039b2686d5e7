import type { HttpRequest } from '../../../core/call.ts';
import { withHeaders } from '../../../core/headers.ts';
import { soundsSecret } from '../../../core/secrets.ts';
import type { HeaderList } from '../../../core/step.ts';
import { standInKey } from './providers.ts';

const keyHeaders = /^(authorization|(x-(goog-)?)?api-key)$/i;
const keyParameters = /^(api[-_]?)?key=/i;

/**
 * Puts the key wherever the agent put a key or the stand-in, and in the provider's own header.
 * With no key, the stand-in is dropped, and a key of the agent's own goes through.
 */
export function withKey(request: HttpRequest, key: string | undefined, keyHeader: string): HttpRequest {
  const [pathname = '', query] = request.path.split(/\?(.*)/s);
  const parameters = (query?.split('&') ?? []).flatMap((pair) => {
    if (!key) return pair.includes(standInKey) ? [] : pair;
    const isKey = keyParameters.test(pair) || pair.endsWith(`=${standInKey}`);
    return isKey ? `${pair.split('=')[0]}=${encodeURIComponent(key)}` : pair;
  });
  const headers = request.headers.flatMap(([name, value]): HeaderList => {
    if (!key) return value.includes(standInKey) ? [] : [[name, value]];
    return [[name, keyHeaders.test(name) ? credential(name, key) : value.replaceAll(standInKey, () => key)]];
  });
  return {
    ...request,
    path: parameters.length > 0 ? `${pathname}?${parameters.join('&')}` : pathname,
    headers: key ? withHeaders(headers, { [keyHeader]: credential(keyHeader, key) }) : headers,
  };
}

/** The values among a service's options that are keys. It works on templates and on what they expand to. */
export function keysAmong(
  upstream: string,
  apiKey: string | undefined,
  headers: Record<string, string>,
): string[] {
  const named = [...Object.entries(headers), ...new URLSearchParams(upstream.split('?')[1])];
  return [
    ...(apiKey ? [apiKey] : []),
    ...named.flatMap(([name, value]) => (soundsSecret(name) ? value : [])),
  ];
}

function credential(header: string, key: string): string {
  return header.toLowerCase() === 'authorization' ? `Bearer ${key}` : key;
}
