import type { Pool } from 'undici';
import { Body } from '../core/body.ts';
import type { HttpRequest, Reply } from '../core/call.ts';
import { endToEndHeaders, header, withHeaders, withoutHeaders } from '../core/headers.ts';

/** Every reply is kept for the record, so one that never stops must be cut off somewhere. */
const largestReplyBytes = 128 * 1024 * 1024;

export interface UpstreamOptions {
  /** Set on every request, in place of the agent's. */
  headers?: Record<string, string>;
  /** Pass on the agent's Host header, so that links which the service builds from it lead back to the gateway. */
  keepHost?: boolean;
}

/** Connections to one HTTP server. Bytes pass unchanged, and as they arrive. */
export class Upstream {
  readonly #base: URL;
  readonly #prefix: string;
  readonly #pool: Pool;
  readonly #options: UpstreamOptions;

  /** A path in `url` goes before the path of every request, and its query after. */
  static async at(url: string, options: UpstreamOptions = {}): Promise<Upstream> {
    const { Pool } = await import('undici');
    const base = new URL(url);
    // The agent's own timeout decides how long a call may take.
    return new Upstream(base, new Pool(base.origin, { headersTimeout: 0, bodyTimeout: 0 }), options);
  }

  private constructor(base: URL, pool: Pool, options: UpstreamOptions) {
    this.#base = base;
    this.#prefix = base.pathname.replace(/\/$/, '');
    this.#pool = pool;
    this.#options = options;
  }

  async send(request: HttpRequest, signal: AbortSignal): Promise<Reply> {
    const { headers: ours = {}, keepHost } = this.#options;
    const query = this.#base.search.replace('?', request.path.includes('?') ? '&' : '?');
    const response = await this.#pool.request({
      method: request.method,
      path: this.#prefix + request.path + query,
      headers: withHeaders(withoutHeaders(request.headers, keepHost ? [] : ['host']), ours).flat(),
      body: request.body.length > 0 ? request.body : null,
      responseHeaders: 'raw',
      signal,
    });
    const body = new Body();
    let size = 0;
    response.body
      .on('data', (bytes: Buffer) => {
        body.push(bytes);
        size += bytes.length;
        if (size > largestReplyBytes) response.body.destroy(new Error('the reply is too large'));
      })
      .on('end', () => body.close('complete'))
      .on('error', () => body.close('cut'));
    // With `responseHeaders: 'raw'` undici gives a flat list, though its types say a map.
    const headers = endToEndHeaders(response.headers as unknown as string[]);
    const location = this.#throughGateway(header(headers, 'location'), header(request.headers, 'host'));
    return {
      status: response.statusCode,
      statusText: response.statusText,
      headers: location ? withHeaders(headers, { location }) : headers,
      body,
    };
  }

  close(): Promise<void> {
    return this.#pool.destroy();
  }

  /** A redirect to the service's own address would lead the agent past the gateway, out of the record. */
  #throughGateway(location: string | undefined, gateway: string | undefined): string | undefined {
    if (!location || !gateway) return undefined;
    const { origin } = this.#base;
    if (location.startsWith(`${origin}${this.#prefix}/`)) {
      return `http://${gateway}${location.slice(origin.length + this.#prefix.length)}`;
    }
    return this.#prefix && location.startsWith(`${this.#prefix}/`)
      ? location.slice(this.#prefix.length)
      : undefined;
  }
}
