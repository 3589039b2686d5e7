import { type HttpRequest, isSuccess, type Protocol, type Reply } from '../../../core/call.ts';
import { header } from '../../../core/headers.ts';
import { parseJson } from '../../../core/json.ts';
import { jsonReply } from '../content.ts';
import { httpProtocol, routeOf } from '../http.ts';
import { numberAt, textAt } from './fields.ts';
import { disjoint } from './model-api.ts';
import { readUsage } from './openai.ts';
import { connectionOf, switchingProtocols } from './socket-messages.ts';

/** What clients ask of a model's server beside completions, without the agent having decided to. */
const sideCalls = {
  count: /^POST .*(\/count[_-]tokens(:rawPredict)?|\/responses\/input_tokens|:countTokens)$/,
  models: /^GET .*\/models(\/.*)?$/,
  probe: /^((HEAD|OPTIONS) .*|GET (\/v1)?\/(health|api\/hello)?)$/,
  telemetry: /^POST .*\/(api\/event_logging\/.*|traces\/ingest)$/,
};

export type SideCall = keyof typeof sideCalls | 'websocket';

export function sideCallOf(request: HttpRequest): SideCall | undefined {
  if (header(request.headers, 'sec-websocket-key'))
    return request.method === 'POST' && connectionOf(request) ? undefined : 'websocket';
  const route = routeOf(request);
  return (Object.keys(sideCalls) as (keyof typeof sideCalls)[]).find((name) => sideCalls[name].test(route));
}

/** Routes whose replies hold no tool call. The older completion APIs give only text. */
const callFree = [
  /^DELETE /,
  /[/:](embed\w*|batchEmbed\w*|rerank|moderations|classify|score|(de)?tokenize|token_counter|ocr)$/,
  /\/[^/]*(embed|imagen)[^/]*(:predict|\/invoke)$/,
  /\/(audio|images|videos|uploads|vector_stores|cachedContents|fileSearchStores|containers|skills)(\/|$)/,
  /\/guardrail(\/.+\/apply|-checks\/invoke)$/,
  /\/files(\/[^/:]+)?$/,
  /^POST .*(\/conversations(\/[^/]+\/items)?|\/responses\/compact|\/api\/(show|pull|generate))$/,
  /^POST (?!.*\/chat\/).*\/(completions?|complete)$/,
  /^GET .*\/(tags|version|ps|props|info|key|credits|usage|generation|deployments|healthz?|ready|ping|metrics)$/,
  /^GET .*\/(health|organizations?|api\/(claude_\w+|oauth))\//,
];

/** What a model's server computes and does not keep, and the ending of a response that the agent began. */
export const computing =
  /^POST .*([/:](embed\w*|batchEmbed\w*|rerank|moderations|(de)?tokenize|count-tokens|completions|predict|invoke)|\/(audio|images)\/\w+|\/api\/(show|generate|chat)|\/vector_stores\/[^/]+\/search|\/responses\/compact|\/(responses|interactions)\/[^/]+[/:]cancel)$/;

/** Any other endpoint of a model's server: plain HTTP, where a POST computes something and is no write. */
export const otherEndpoints: Protocol = {
  ...httpProtocol,
  read(request) {
    if (sideCallOf(request))
      return { kind: 'session', name: routeOf(request), effect: 'none', arguments: null };
    const meaning = httpProtocol.read(request);
    if (meaning.effect !== 'write') return meaning;
    return { ...meaning, effect: 'none', ...(computing.test(routeOf(request)) && { keepsNothing: true }) };
  },
  otherCalls(request, reply) {
    const side = sideCallOf(request);
    if (reply.status === switchingProtocols)
      return /"response\.(created|output_item)/.test(reply.body)
        ? { unread: 'a response that no request began' }
        : {};
    if (side === 'websocket' && request.method !== 'SEND')
      return { unread: 'a WebSocket, which was refused' };
    if (side || !isSuccess(reply) || /^\s*(\{\s*\})?\s*$/.test(reply.body)) return {};
    const route = routeOf(request);
    return callFree.some((known) => known.test(route)) ? {} : { unread: 'the reply of an unknown route' };
  },
  bill(request, text) {
    if (request.method !== 'POST' || sideCallOf(request)) return undefined;
    const reply = parseJson(text);
    const input = numberAt(reply, '/usage/prompt_tokens');
    const model = textAt(reply, '/model') ?? textAt(httpProtocol.read(request).arguments, '/model') ?? null;
    if (routeOf(request).endsWith('/responses/compact'))
      return { model, usage: readUsage(reply ?? null, ['input', 'output']) };
    return { model, usage: disjoint({ input, output: numberAt(reply, '/usage/completion_tokens') ?? 0 }) };
  },
};

/** Only Responses is carried over a WebSocket. A client that is told so can fall back to HTTP. */
export function noWebSockets(): Reply {
  return jsonReply(426, { error: { message: 'This API is served over HTTP only.' } });
}
