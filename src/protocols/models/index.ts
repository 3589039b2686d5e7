import type { HttpRequest } from '../../core/call.ts';
import { chatCompletions } from './chat-completions.ts';
import { type ModelProtocol, modelProtocol } from './model-api.ts';

const modelProtocols: readonly ModelProtocol[] = [chatCompletions].map(modelProtocol);

/** The model API that a request is for, or undefined for an endpoint that is not parsed. */
export function modelProtocolFor(request: HttpRequest): ModelProtocol | undefined {
  return modelProtocols.find((protocol) => protocol.handles(request));
}
