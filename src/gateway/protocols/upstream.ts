import type { Dispatcher, Pool } from 'undici';
import type { HttpRequest, Reply } from '../../core/call.ts';
import { Body, largestBodyBytes } from '../../core/call.ts';
import { endToEndHeaders, flatHeaders, header, withoutHeaders } from '../../core/headers.ts';
import type { HeaderList } from '../../core/step.ts';
import { Relinker, relinked, relinkedRequest } from './links.ts';

export interface UpstreamOptions {
  /** Set on every request, in place of the agent's. */
  headers?: Record<string, string>;
  /** Pass on the agent's Host header, so that links which the service builds from it lead back to the gateway. */
  keepHost?: boolean;
  /** Lead every link in headers and JSON back to the gateway, and not only redirects. */
  links?: boolean;
  /** Speak HTTP/2, as the agent did. AWS's signature then covers `:authority`, which HTTP/1 does not have. */
  http2?: boolean;
}

/** Connections to one HTTP server. Bytes pass as they arrive, and only links to the server are changed. */
export class Upstream {
  readonly #base: URL;
  readonly #prefix: string;
  readonly #pool: Pool;
  readonly #query: string;
  readonly #ours: HeaderList;
  /** The names of the agent's headers that are not passed on. */
  readonly #replaced: string[];
  readonly #options: UpstreamOptions;
  #validHost: string | undefined;
  /** For the address at which the agent last knew the service. */
  #links: { base: string; toAgent: Relinker; toService: Relinker } | undefined;

  /** A path in `url` goes before the path of every request, and its query after. */
  static async at(url: string, options: UpstreamOptions = {}): Promise<Upstream> {
    const { Pool } = await import('undici');
    const base = new URL(url);
    // The agent's own timeout decides how long a call may take.
    const timeouts = { headersTimeout: 0, bodyTimeout: 0 };
    const version = options.http2 && {
      allowH2: true,
      connect: { useH2c: base.protocol === 'http:' } as object,
    };
    return new Upstream(base, new Pool(base.origin, { ...timeouts, ...version }), options);
  }

  private constructor(base: URL, pool: Pool, options: UpstreamOptions) {
    const { headers = {}, keepHost } = options;
    this.#options = options;
    this.#base = base;
    this.#prefix = base.pathname.replace(/\/$/, '');
    this.#pool = pool;
    this.#query = base.search.slice(1);
    this.#ours = Object.entries(headers);
    this.#replaced = [...(keepHost ? [] : ['host']), ...this.#ours.map(([name]) => name.toLowerCase())];
  }

  async send(request: HttpRequest, signal: AbortSignal): Promise<Reply> {
    const host = header(request.headers, 'host');
    if (!host || (host !== this.#validHost && !URL.canParse(`http://${host}`)))
      return this.#dispatch(request, signal);
    this.#validHost = host;
    const { links, keepHost } = this.#options;
    const base = request.base ?? `http://${host}`;
    const own = this.#base.origin + this.#prefix;
    if (this.#links?.base !== base) {
      const toAgent = new Relinker(keepHost ? [own, `http://${host}`] : [own], base);
      this.#links = { base, toAgent, toService: new Relinker([base], own) };
    }
    const { toAgent, toService } = this.#links;
    const reply = await this.#dispatch(
      links && !keepHost ? relinkedRequest(request, toService) : request,
      signal,
    );
    if (links) return await relinked(reply, toAgent);
    const headers = reply.headers.flatMap((each) =>
      /^location$/i.test(each[0]) ? toAgent.headers([each]) : [each],
    );
    return { ...reply, headers };
  }

  #dispatch(request: HttpRequest, signal: AbortSignal): Promise<Reply> {
    const query = this.#query && (request.path.includes('?') ? '&' : '?') + this.#query;
    const sent = {
      method: request.method,
      path: this.#prefix + request.path + query,
      headers: flatHeaders(withoutHeaders(request.headers, this.#replaced).concat(this.#ours)),
      body: request.body.length > 0 ? request.body : null,
    };
    return new Promise<Reply>((resolve, reject) =>
      this.#pool.dispatch(sent, receiver(resolve, reject, signal)),
    );
  }

  close(): Promise<void> {
    return this.#pool.destroy();
  }
}

/** Gives a reply once its head is in, and fills its body from the socket with no stream between. */
function receiver(
  resolve: (reply: Reply) => void,
  reject: (error: unknown) => void,
  signal: AbortSignal,
): Dispatcher.DispatchHandler {
  const body = new Body();
  let size = 0;
  let call: Dispatcher.DispatchController | undefined;
  const cancel = (): void => (call ? call.abort(signal.reason) : reject(signal.reason));
  const end = (state: 'complete' | 'cut'): void => {
    signal.removeEventListener('abort', cancel);
    body.close(state);
  };
  signal.addEventListener('abort', cancel);
  return {
    onRequestStart(controller) {
      call = controller;
      if (signal.aborted) cancel();
    },
    onResponseStart({ rawHeaders }, status, headers, statusText) {
      // HTTP/2 gives no list.
      const raw = Array.isArray(rawHeaders)
        ? rawHeaders.map((part) => part.toString('latin1'))
        : Object.entries(headers).flatMap(([name, value = []]) =>
            [value].flat().flatMap((one) => [name, one]),
          );
      if (status >= 200) resolve({ status, statusText, headers: endToEndHeaders(raw), body });
    },
    onResponseData(controller, bytes) {
      body.push(bytes);
      size += bytes.length;
      if (size > largestBodyBytes) controller.abort(new Error('the reply is too large'));
    },
    onResponseEnd: () => end('complete'),
    onResponseError(_controller, error) {
      end('cut');
      reject(error);
    },
  };
}
