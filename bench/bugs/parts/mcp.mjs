// The shop's tools, over MCP's Streamable HTTP.
import { Client, parse, Transient } from './client.mjs';

export class Mcp extends Client {
  requests = 0;

  constructor({ env }) {
    super();
    this.url = env.MCP_URL;
  }

  post(message) {
    const headers = { accept: 'application/json, text/event-stream', ...this.session };
    return this.exchange(this.url, { headers, body: { jsonrpc: '2.0', ...message } });
  }

  async connect() {
    const { headers } = await this.post({
      id: ++this.requests,
      method: 'initialize',
      params: { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'desk', version: '1' } },
    });
    this.session = { 'mcp-session-id': headers.get('mcp-session-id') };
    await this.post({ method: 'notifications/initialized' });
  }

  isSessionLost({ status }) {
    return status === 404;
  }

  async rpc(method, params) {
    if (!this.session) await this.connect();
    try {
      const { result, error } = parse((await this.post({ id: ++this.requests, method, params })).text);
      if (error) throw new Transient(error.message);
      return result;
    } catch (error) {
      if (!this.isSessionLost(error)) throw error;
      this.session = undefined;
      throw new Transient('the session is lost');
    }
  }

  page(cursor) {
    return this.retrying(() => this.rpc('tools/list', { cursor }));
  }

  async tools(cursor) {
    const { tools, nextCursor } = await this.page(cursor);
    const own = tools.map(({ name, description, inputSchema }) => ({
      name,
      description,
      parameters: inputSchema,
    }));
    return nextCursor ? [...own, ...(await this.tools(nextCursor))] : own;
  }

  read({ content: [{ text }], isError }) {
    if (isError) throw new Transient(text);
    const data = parse(text);
    if (Object.keys(data).length === 0) throw new Transient('the result is empty');
    return data;
  }

  /** A tool's error has no headers, so any wait that it asks for is in its text. */
  pauseMs(error) {
    return Math.max(super.pauseMs(error), 1000 * (/after (\d+) s/.exec(error.message)?.[1] ?? 0));
  }

  call(name, values, key) {
    const params = { name, arguments: values, _meta: { idempotencyKey: key } };
    return this.retrying(async () => this.read(await this.rpc('tools/call', params)));
  }
}
