import type { HttpRequest, Reply } from '../../../core/call.ts';
import { header, withHeaders, withoutHeaders } from '../../../core/headers.ts';
import { expand } from '../../../core/template.ts';
import { ModelCalls } from '../../../gateway/protocols/models/index.ts';
import type { ProviderName } from '../../../gateway/protocols/models/model-api.ts';
import { sideCallOf } from '../../../gateway/protocols/models/side-calls.ts';
import { Upstream } from '../../../gateway/protocols/upstream.ts';
import { expandAll } from '../../sandbox/command-line.ts';
import { upstreamBreakage } from './breakage.ts';
import { readableCodings, withoutEchoes } from './echoes.ts';
import { followUp } from './follow-up.ts';
import { keysAmong, withKey } from './keys.ts';
import { bundledTable, type Prices, pricing } from './prices.ts';
import { providerAt, providers } from './providers.ts';
import { providerOf, upstreamPath } from './route.ts';
import { noWebSockets } from './script-side-calls.ts';
import type { StartModel } from './start.ts';

const mostRedirects = 5;

interface Options {
  provider?: ProviderName;
  apiKey?: string;
  headers?: Record<string, string>;
  prices?: Prices;
}

/** A real model. The key is put in here, on the way out, so the agent never holds it. */
export async function upstreamModel(url: string, options: Options): Promise<StartModel> {
  const tableFor = await bundledTable();
  return async ({ scope }) => {
    const base = new URL(expand(url, scope));
    const provider = options.provider ?? providerAt(base.href);
    const key = options.apiKey && expand(options.apiKey, scope).trim();
    const headers = expandAll(options.headers, scope);
    const keys = keysAmong(base.href, key, headers);
    const keyAdvice =
      keys.length > 0
        ? `Check that the key is right for ${base.host} and may use this model.`
        : `Give it one, as in apiKey: \${env.${providers[provider].keyVariable}}.`;
    const upstream = await Upstream.at(base.origin, { headers });
    const calls = new ModelCalls();

    async function send(request: HttpRequest, signal: AbortSignal): Promise<Reply> {
      if (sideCallOf(request) === 'websocket') return noWebSockets();
      const speaks = providerOf(request, provider);
      const keyed = withKey(request, key, providers[speaks].keyHeader);
      const accepted = readableCodings(header(keyed.headers, 'accept-encoding') ?? '');
      const outgoing = {
        ...keyed,
        path: upstreamPath(base, keyed, speaks),
        // With the agent's Host, `Upstream` would point redirects at the gateway, and they are followed here.
        headers: withHeaders(withoutHeaders(keyed.headers, ['host']), { 'accept-encoding': accepted }),
      };
      const reply = withoutEchoes(await sendWithin(upstream, base.origin, outgoing, signal), keys);
      calls.remember(request, reply);
      return reply;
    }

    return {
      references: { url: base.href },
      endpoint: {
        disposable: true,
        protocolFor: (request) => calls.protocolFor(request),
        send: ({ request }, signal) => send(request, signal),
        replayed: ({ request }, reply) => calls.remember(request, reply),
        price: pricing(options.prices, tableFor(base.href)),
      },
      followUp: (step, question, signal) => followUp(step, question, (request) => send(request, signal)),
      breakage: (steps, turn) => upstreamBreakage(steps, turn, keyAdvice),
      stop: () => upstream.close(),
    };
  };
}

/** Follows redirects on the upstream's own host. The agent never sees one, and no other host sees the key. */
async function sendWithin(
  upstream: Upstream,
  origin: string,
  request: HttpRequest,
  signal: AbortSignal,
): Promise<Reply> {
  let { path } = request;
  for (let hop = 0; hop <= mostRedirects; hop++) {
    const reply = await upstream.send({ ...request, path }, signal);
    const location = reply.status >= 300 && reply.status < 400 && header(reply.headers, 'location');
    if (!location) return reply;
    const target = URL.canParse(location, origin + path) ? new URL(location, origin + path) : undefined;
    if (target?.origin !== origin || (reply.status === 303 && request.method !== 'GET')) {
      const place = target ? target.origin + target.pathname : 'something that is not a URL';
      throw new Error(
        `it redirects (${reply.status}) to ${place}, which is not followed. If the API is there, change "upstream".`,
      );
    }
    path = target.pathname + target.search;
  }
  throw new Error(`it redirects more than ${mostRedirects} times. Check "upstream".`);
}
