import { type HttpRequest, isSuccess, type Reply } from '../../../core/call.ts';
import { header, withHeaders, withoutHeaders } from '../../../core/headers.ts';
import { asText, isObject, type JsonObject, mapValues } from '../../../core/json.ts';
import type { Completion } from '../../../core/model.ts';
import type { Step } from '../../../core/step.ts';
import { expand } from '../../../core/template.ts';
import { clipped, listed } from '../../../core/text.ts';
import { jsonReply, wholeBody } from '../../../gateway/protocols/content.ts';
import { framesAsEvents } from '../../../gateway/protocols/models/event-frames.ts';
import { modelApiFor, pollOf } from '../../../gateway/protocols/models/index.ts';
import type { ModelApi, ProviderName } from '../../../gateway/protocols/models/model-api.ts';
import { ModelCalls } from '../../../gateway/protocols/models/model-calls.ts';
import { parsed } from '../../../gateway/protocols/models/protocol.ts';
import { readReply } from '../../../gateway/protocols/models/read-reply.ts';
import { noWebSockets, sideCallOf } from '../../../gateway/protocols/models/side-calls.ts';
import { connectionOf } from '../../../gateway/protocols/models/socket-messages.ts';
import { Upstream } from '../../../gateway/protocols/upstream.ts';
import { expandAll } from '../../sandbox/command-line.ts';
import { upstreamBreakage } from './breakage.ts';
import { CloudAccount } from './clouds/account.ts';
import { cloudKeys, expandedCloudOptions } from './clouds/options.ts';
import { azurePath, vertexSuffix } from './clouds/places.ts';
import { SignInRefused } from './clouds/tokens.ts';
import { type KeyOptions, keysAmong, readableCodings, withKey, withoutEchoes } from './keys.ts';
import { bundledTable, type Prices, pricing } from './prices.ts';
import type { StartModel } from './providers.ts';
import { providerAt, providerFor, providers } from './providers.ts';
import { UpstreamSockets } from './websockets.ts';

const mostRedirects = 5;

interface Options extends KeyOptions {
  provider?: ProviderName;
  prices?: Prices;
}

/** A real model. The key is put in here, on the way out, so the agent never holds it. */
export async function upstreamModel(url: string, options: Options): Promise<StartModel> {
  const tableFor = await bundledTable();
  // Trials share an account, so that each need not sign in.
  const accounts = new Map<string, CloudAccount>();
  return async ({ scope }) => {
    const base = new URL(expand(url, scope));
    const provider = providerFor({ ...options, upstream: base.href });
    const cloud = [provider, providerAt(base.href)].find((name) => providers[name].cloud);
    const key = options.apiKey && expand(options.apiKey, scope).trim();
    const headers = expandAll(options.headers, scope);
    const login = expandedCloudOptions(options, scope);
    const identity = JSON.stringify([base, login]);
    const account = accounts.get(identity) ?? new CloudAccount(base, login);
    accounts.set(identity, account);
    const keys = keysAmong({ upstream: base.href, apiKey: key, headers });
    const keyAdvice =
      keys.length + cloudKeys(login).length > 0
        ? `Check that the key is right for ${base.host} and may use this model.`
        : `Give it one, as in ${keyExample(cloud ?? provider)}.`;
    const upstream = await Upstream.at(base.origin, { headers });
    const sockets = new UpstreamSockets(base.origin, headers);
    const calls = new ModelCalls();

    async function send(request: HttpRequest, signal: AbortSignal): Promise<Reply> {
      const wire = connectionOf(request) ? sockets : upstream;
      if (sideCallOf(request) === 'websocket' && wire !== sockets) return noWebSockets();
      const speaks = cloud ?? providerOf(request, provider);
      // Azure would take a key in this header for a token.
      const unwanted = cloud === 'azure' && key ? ['authorization'] : [];
      const fitted = calls.forUpstream(request);
      const given = { ...fitted, headers: withoutHeaders(fitted.headers, unwanted) };
      const keyed = withKey(given, key, keyHeaderFor(speaks, request));
      // Frames are read as they arrive, which a coding would prevent.
      const offered = modelApiFor(request)?.onWire ? '' : header(keyed.headers, 'accept-encoding');
      const accepted = readableCodings(offered ?? '');
      const outgoing = {
        ...keyed,
        path: upstreamPath(base, keyed, speaks),
        // With the agent's Host, `Upstream` would point redirects at the gateway, and they are followed here.
        headers: withHeaders(withoutHeaders(keyed.headers, ['host']), { 'accept-encoding': accepted }),
      };
      const sent = await sendWithin(
        async (hop) => wire.send(await account.authorize(hop), signal),
        base.origin,
        outgoing,
      ).catch(asRejection);
      const read = modelApiFor(request)?.onWire ? framesAsEvents(sent) : sent;
      const reply = withoutEchoes(read, [...keys, ...account.keys]);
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
        price: pricing(options.prices, tableFor(base.href, cloud && providers[cloud].cloud, account.region)),
      },
      followUp: (step, question, signal) => followUp(step, question, (request) => send(request, signal)),
      breakage: (steps, turn) => upstreamBreakage(steps, turn, keyAdvice),
      stop: () => upstream.close(),
    };
  };
}

function keyExample(provider: ProviderName): string {
  const { keyVariable, signIn = { apiKey: keyVariable } } = providers[provider];
  return listed(Object.entries(signIn).map(([key, variable]) => `${key}: \${env.${variable}}`));
}

/** Vertex takes a key in one header and a token in another, and refuses either in the wrong one. */
function keyHeaderFor(provider: ProviderName, { headers }: HttpRequest): string {
  return provider === 'vertex' && header(headers, 'authorization')
    ? 'authorization'
    : providers[provider].keyHeader;
}

/** Credentials that give no token stop the run as a rejected key does. */
function asRejection(error: unknown): Reply {
  if (!(error instanceof SignInRefused)) throw error;
  return jsonReply(401, { error: { message: `Seatrial could not sign in: ${error.message}` } });
}

/** Follows redirects on the upstream's own host. The agent never sees one, and no other host sees the key. */
async function sendWithin(
  send: (request: HttpRequest) => Promise<Reply>,
  origin: string,
  request: HttpRequest,
): Promise<Reply> {
  let { path } = request;
  for (let hop = 0; hop <= mostRedirects; hop++) {
    const reply = await send({ ...request, path });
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

/** Whose conventions a request follows. One server may speak several APIs, so its path comes before the spec. */
export function providerOf(request: HttpRequest, fallback: ProviderName): ProviderName {
  if (/^\/((openai|v1)\/deployments\/|openai\/.*[?&]api-version=)/.test(request.path)) return 'azure';
  const counted = request.path.replace('/count_tokens', '').replace(':countTokens', ':generateContent');
  return apiOf({ ...request, path: counted })?.provider ?? fallback;
}

/** The API that a call, a poll or a handshake belongs to. */
function apiOf(request: HttpRequest): ModelApi | undefined {
  return (
    modelApiFor(connectionOf(request) ? { ...request, method: 'POST' } : request) ?? pollOf(request)?.api
  );
}

/** Where a request goes on the upstream's host, with the API's version once, whichever of the two names it. */
export function upstreamPath(base: URL, request: HttpRequest, provider: ProviderName): string {
  const { version, versioned } = providers[provider];
  const prefix = base.pathname.replace(/\/+$/, '');
  const withQuery = (path: string): string => path + base.search.replace('?', path.includes('?') ? '&' : '?');
  const asked = provider === 'vertex' ? request.path.replace(vertexSuffix, '') : request.path;
  // An agent that calls the upstream's own address, through the proxy, sends the whole path.
  const within = asked.startsWith(`${prefix}/`) ? asked.slice(prefix.length) : asked;
  if (provider === 'azure') return withQuery(azurePath(prefix, within));
  const [, sent, rest = ''] = /^(\/v\d\w*(?=\/))?(.*)$/s.exec(within) ?? [];
  const side = sideCallOf(request);
  const isApi = apiOf(request) !== undefined || side === 'count' || side === 'models';
  const needsOne = isApi && !/^\/\w+\/v\d\w*\//.test(rest);
  return withQuery(prefix + (versioned.test(prefix) ? '' : (sent ?? (needsOne ? version : ''))) + rest);
}

/** Ample for a number and a few words about it. */
const leastOutputTokens = 64;
const outputLimit = /^max_?(completion_|output_?)?tokens$/i;

/** Asks one more question after a step. It extends the agent's own request, so images and settings carry over. */
export async function followUp(
  { request, completion, index }: Step,
  question: string,
  send: (request: HttpRequest) => Promise<Reply>,
): Promise<Completion> {
  const api = request && modelApiFor(request);
  if (!request || !api || !completion) throw new Error(`step ${index} holds no reply of a model`);
  const stale = ['content-length', 'content-encoding', 'accept', 'idempotency-key'];
  const headers = withoutHeaders(request.headers, stale).filter(
    ([name, value]) => value !== '[redacted]' && !/^sec-websocket-/i.test(name),
  );
  const asked = parsed({ ...request, headers, body: Buffer.from(request.body) });
  const { path, body } = api.followUp(asked, inWords(completion), question);
  const bytes = Buffer.from(JSON.stringify(withRoomToAnswer(body)));
  const json = withHeaders(headers, { 'content-type': 'application/json' });
  const reply = await send({ method: 'POST', path, headers: json, body: bytes });
  const text = (await wholeBody(reply))?.toString() ?? '';
  const answer = isSuccess(reply) ? readReply(api, text, reply.headers).completion : undefined;
  if (!answer)
    throw new Error(`the upstream gave ${reply.status} and no completion: ${clipped(text.trim(), 500)}`);
  return answer;
}

/** The APIs refuse a tool call with no result after it, and a message with nothing in it. */
function inWords({ text, toolCalls }: Completion): string {
  const calls = toolCalls.map((call) => `(I called ${call.name} with ${asText(call.arguments)}.)`);
  return [text, ...calls].join('\n').trim() || '(I said nothing.)';
}

/** An agent's own tight limit could cut "85" to "8", which would still read as an answer. */
function withRoomToAnswer(settings: JsonObject): JsonObject {
  return mapValues(settings, (value, key) => {
    if (/^(generation_?|inference)config$/i.test(key) && isObject(value)) return withRoomToAnswer(value);
    return outputLimit.test(key) && typeof value === 'number' && value > 0
      ? Math.max(value, leastOutputTokens)
      : value;
  });
}
