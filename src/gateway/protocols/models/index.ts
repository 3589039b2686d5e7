import type { HttpRequest } from '../../../core/call.ts';
import { anthropic } from './anthropic.ts';
import { chatCompletions } from './chat-completions.ts';
import { cloudApis } from './clouds.ts';
import { gemini } from './gemini.ts';
import { interactions } from './interactions.ts';
import type { ModelApi } from './model-api.ts';
import { responses } from './responses/responses.ts';

const modelApis: readonly ModelApi[] = [
  ...cloudApis,
  chatCompletions,
  responses,
  anthropic,
  gemini,
  interactions,
];

/** The model API that a request is for, or undefined for an endpoint that is not parsed. */
export function modelApiFor({
  method,
  path,
  body = '',
}: Pick<HttpRequest, 'method' | 'path'> & { body?: Uint8Array | string }): ModelApi | undefined {
  const [pathname = ''] = path.split('?');
  const fits = ({ path: pattern, bodyHas }: ModelApi): boolean =>
    pattern.test(pathname) && (!bodyHas || Buffer.from(body).includes(bodyHas));
  return method === 'POST' ? modelApis.find(fits) : undefined;
}

/** For a request that fetches or cancels a reply by its id: the API, and that id. */
export function pollOf({
  method,
  path,
}: Pick<HttpRequest, 'method' | 'path'>): { api: ModelApi; id: string; cancels: boolean } | undefined {
  const [, base = '', id, cancel] = /^([^?]*?)\/([^/?]+)(\/cancel)?(?:\?|$)/.exec(path) ?? [];
  const api = method === (cancel ? 'POST' : 'GET') ? modelApiFor({ method: 'POST', path: base }) : undefined;
  return id && api?.unfinished ? { api, id, cancels: Boolean(cancel) } : undefined;
}
