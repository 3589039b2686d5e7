import { unescape as percentDecoded } from 'node:querystring';
import { eventsAsFrames, exceptionEvent } from './event-frames.ts';
import type { ModelApi, ModelRequest } from './model-api.ts';

const errorTypes: Record<number, string> = {
  400: 'ValidationException',
  403: 'AccessDeniedException',
  404: 'ResourceNotFoundException',
  408: 'ModelTimeoutException',
  429: 'ThrottlingException',
  503: 'ServiceUnavailableException',
};

const streamed = /(-with-response)?-stream(?=\?|$)/;

/** What Bedrock's APIs have in common. */
export const bedrock = {
  provider: 'bedrock',
  framing: ({ path }) => (streamed.test(path) ? 'events' : 'body'),
  onWire: eventsAsFrames,
  overloaded: 503,
  errorBody: (_status, message) => ({ message }),
  errorHeaders: (status) => [['x-amzn-errortype', errorTypeOf(status)]],
  errorStream: (error, _request, status) => [
    exceptionEvent(
      errorTypeOf(status).replace(/^./, (letter) => letter.toLowerCase()),
      error,
    ),
  ],
} satisfies Partial<ModelApi>;

function errorTypeOf(status: number): string {
  return errorTypes[status] ?? (status < 500 ? 'ValidationException' : 'InternalServerException');
}

/** The id or ARN of the model. Its price depends on all of it: `us.` costs more than `global.`. */
export function modelIdIn({ path }: ModelRequest): string | null {
  const id = /\/model\/([^?]+)\/[^/?]+(\?|$)/.exec(path)?.[1];
  return id ? percentDecoded(id) : null;
}

export function unstreamedPath(path: string): string {
  return path.replace(streamed, '');
}
