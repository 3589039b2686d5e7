import { type HttpRequest, isSuccess, type Protocol, type Reply } from '../../../core/call.ts';
import { decodedText } from '../content.ts';
import { anthropic } from './anthropic.ts';
import { chatCompletions } from './chat-completions.ts';
import { cloudApis } from './clouds.ts';
import { gemini } from './gemini.ts';
import { interactions } from './interactions.ts';
import type { ModelApi, Turn } from './model-api.ts';
import { modelProtocol, parsed } from './protocol.ts';
import { readReply } from './read-reply.ts';
import { responses } from './responses.ts';
import { otherEndpoints } from './side-calls.ts';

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

/** One trial's calls to one model. It remembers them, since a request may name an earlier reply and not repeat it. */
export class ModelCalls {
  readonly #calls: { api: ModelApi; request: HttpRequest; reply: Reply; turn?: Turn }[] = [];

  protocolFor(request: HttpRequest): Protocol {
    const api = modelApiFor(request);
    return api ? modelProtocol(api, () => this.#turns(api)) : otherEndpoints;
  }

  /** Call this as soon as the reply begins: the agent may act on its last event before the stream closes. */
  remember(request: HttpRequest, reply: Reply): void {
    const api = modelApiFor(request);
    if (api && isSuccess(reply)) this.#calls.push({ api, request, reply });
  }

  #turns(api: ModelApi): Turn[] {
    return this.#calls
      .filter((call) => call.api === api)
      .map((call) => {
        if (call.turn) return call.turn;
        const { headers, body } = call.reply;
        const text = decodedText(body.bytes(), headers);
        const turn = { request: parsed(call.request).body, reply: readReply(api, text, headers).body };
        if (body.state !== 'open') call.turn = turn;
        return turn;
      });
  }
}
