import type { HttpRequest } from '../../../core/call.ts';
import { modelApiFor } from '../../../gateway/protocols/models/index.ts';
import type { ProviderName } from '../../../gateway/protocols/models/model-api.ts';
import { sideCallOf } from '../../../gateway/protocols/models/side-calls.ts';
import { providers } from './providers.ts';

/** Whose conventions a request follows. One server may speak several APIs, so its path comes before the spec. */
export function providerOf(request: HttpRequest, fallback: ProviderName): ProviderName {
  const counted = request.path.replace('/count_tokens', '').replace(':countTokens', ':generateContent');
  return modelApiFor({ ...request, path: counted })?.provider ?? fallback;
}

/** Where a request goes on the upstream's host, with the API's version once, whichever of the two names it. */
export function upstreamPath(base: URL, request: HttpRequest, provider: ProviderName): string {
  const { version, versioned } = providers[provider];
  const prefix = base.pathname.replace(/\/+$/, '');
  // An agent that calls the upstream's own address, through the proxy, sends the whole path.
  const within = request.path.startsWith(`${prefix}/`) ? request.path.slice(prefix.length) : request.path;
  const [, sent, rest = ''] = /^(\/v\d\w*(?=\/))?(.*)$/s.exec(within) ?? [];
  const side = sideCallOf(request);
  const needsOne = modelApiFor(request) !== undefined || side === 'count' || side === 'models';
  const path = prefix + (versioned.test(prefix) ? '' : (sent ?? (needsOne ? version : ''))) + rest;
  return path + base.search.replace('?', path.includes('?') ? '&' : '?');
}
