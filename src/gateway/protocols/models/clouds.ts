import { unescape as percentDecoded } from 'node:querystring';
import { isObject, type Json } from '../../../core/json.ts';
import { anthropic } from './anthropic.ts';
import { bedrock, modelIdIn, unstreamedPath } from './bedrock.ts';
import { chatCompletions } from './chat-completions.ts';
import { converse } from './converse.ts';
import { without } from './fields.ts';
import { gemini } from './gemini.ts';
import type { ModelApi, ModelRequest } from './model-api.ts';

// A cloud serves a maker's own API under another path, which names the model, and with errors of its own.

/** The API, for requests whose model is in their path. */
function withModelFrom(modelOf: (request: ModelRequest) => string | null, api: ModelApi): ModelApi {
  const named = (request: ModelRequest): ModelRequest => ({
    ...request,
    body: { ...request.body, model: modelOf(request) },
  });
  return {
    ...api,
    readPrompt: (request, earlier) => api.readPrompt(named(request), earlier),
    writeReply: (answer, request) => api.writeReply(answer, named(request)),
    writeStream: (answer, request) => api.writeStream(answer, named(request)),
  };
}

function inPath(pattern: RegExp): (request: ModelRequest) => string | null {
  return ({ path }) => percentDecoded(pattern.exec(path)?.[1] ?? '') || null;
}

/** Bedrock's InvokeModel, for the models whose ids match. Each event of its stream is a `chunk`. */
function invoked(ids: string, maker: ModelApi): ModelApi {
  const api = withModelFrom(modelIdIn, maker);
  return {
    ...api,
    ...bedrock,
    path: new RegExp(`/model/.*(${ids}).*/invoke(-with-response-stream)?$`),
    readReply(body) {
      const completion = api.readReply(body);
      // The maker's name for the model does not say which of Bedrock's prices applies.
      return completion && { ...completion, model: undefined };
    },
    join: (events) => withInvocationMetrics(api.join(events), events),
    writeStream: (answer, request) =>
      api
        .writeStream(answer, request)
        .flatMap(({ data }) => (isObject(data) ? { event: 'chunk', data } : [])),
    followUp(request, said, question) {
      const { path, body } = api.followUp(request, said, question);
      return { path: unstreamedPath(path), body: without(body, 'stream') };
    },
  };
}

/** A stream of Chat Completions has no usage unless it is asked for, but Bedrock adds its own count to the last chunk. */
function withInvocationMetrics(body: Json, events: readonly Json[]): Json {
  const metrics = events.findLast((event) => isObject(event))?.['amazon-bedrock-invocationMetrics'];
  if (!isObject(body) || body.usage || !isObject(metrics)) return body;
  const { inputTokenCount = null, outputTokenCount = null } = metrics;
  return { ...body, usage: { prompt_tokens: inputTokenCount, completion_tokens: outputTokenCount } };
}

/** Nova's own API is Converse, but for each event being wrapped in a field that names it. */
const nova: ModelApi = {
  ...converse,
  join: (events) => converse.join(events.map(unwrapped)),
  ends: (event) => converse.ends(unwrapped(event)),
  writeStream: (answer, request) =>
    converse.writeStream(answer, request).map(({ event = '', data }) => ({ data: { [event]: data } })),
};

function unwrapped(event: Json): Json {
  return isObject(event) ? (Object.entries(event).find(([name]) => !name.includes('-'))?.[1] ?? null) : event;
}

/** Vertex's rawPredict, for one publisher's models. Its quotas are Google's, and so are their errors. */
function predicted(publishers: string, maker: ModelApi): ModelApi {
  const api = withModelFrom(inPath(/\/models\/([^/?]+?)(?::|%3A)\w+(?:\?|$)/), maker);
  return {
    ...api,
    provider: 'vertex',
    path: new RegExp(`/publishers/(${publishers})/models/(?!count-tokens)[^/]+(:|%3A)(streamR|r)awPredict$`),
    followUp: ({ path, body }, said, question) =>
      api.followUp({ path: path.replace('streamRawPredict', 'rawPredict'), body }, said, question),
    errorBody: (status, ...rest) => (status === 429 ? gemini : api).errorBody(status, ...rest),
  };
}

const azureCodes: Record<number, string> = {
  400: 'BadRequest',
  404: 'DeploymentNotFound',
  500: 'InternalServerError',
  503: 'ServiceUnavailable',
};

/** Azure's newer paths, under /openai/v1, are OpenAI's own. */
const azureDeployments: ModelApi = {
  ...withModelFrom(inPath(/\/deployments\/([^/?]+)/), chatCompletions),
  provider: 'azure',
  path: /\/openai\/deployments\/[^/]+\/chat\/completions\/?$/,
  errorBody: (status, message) => ({ error: { code: azureCodes[status] ?? String(status), message } }),
};

export const cloudApis: readonly ModelApi[] = [
  converse,
  invoked('anthropic\\.', anthropic),
  invoked('amazon\\.nova-(\\d+-)?(micro|lite|pro|premier|omni)', nova),
  invoked('openai\\.', chatCompletions),
  // The ARN of an application profile, or of provisioned throughput, does not show the model.
  { ...invoked('arn(:|%3A)', anthropic), bodyHas: '"anthropic_version"' },
  predicted('anthropic', anthropic),
  predicted('mistralai', chatCompletions),
  azureDeployments,
];
