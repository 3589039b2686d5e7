// The shop's tools, over HTTP.
import { Client, parse, Transient } from './client.mjs';

const text = { type: 'string' };
const tool = (name, description, properties) => ({
  name,
  description,
  parameters: { type: 'object', properties, required: Object.keys(properties) },
});

export const tools = [
  tool('get_order', 'Look up an order.', { order: text }),
  tool('refund', 'Pay money back, with a note to the customer.', {
    order: text,
    amount: { type: 'number' },
    note: text,
  }),
  tool('remember', "Add a line to the customer's notes.", { line: text }),
  tool('file_ticket', 'Ask the warehouse to look into an order.', { order: text }),
  tool('set_address', 'Change where an order goes.', { order: text, address: text }),
  tool('ship', 'Send an order out.', { order: text }),
];

export class Shop extends Client {
  constructor({ env, input }) {
    super();
    this.url = env.SHOP_URL;
    this.input = input;
  }

  async tools() {
    return tools;
  }

  /** `key` is the same for every attempt at one call of the model. */
  call(name, values, key) {
    return this[name](values, key);
  }

  async headers(key) {
    return key ? { 'idempotency-key': key } : {};
  }

  async once(method, path, { body, key } = {}) {
    const reply = await this.exchange(this.url + path, { method, body, headers: await this.headers(key) });
    const data = parse(reply.text);
    if (Object.keys(data).length === 0) throw new Transient('the reply is empty');
    return data;
  }

  request(method, path, options) {
    return this.retrying(() => this.once(method, path, options), options?.attempts);
  }

  get_order({ order }) {
    return this.request('GET', `/orders/${order}`);
  }

  refund(body, key) {
    return this.request('POST', '/refunds', { body, key });
  }

  notes() {
    return this.request('GET', '/notes');
  }

  async remember({ line }) {
    const { lines } = await this.notes();
    return this.request('PUT', '/notes', { body: { lines: [...new Set([...lines, line])] } });
  }

  async isFiled(order) {
    return (await this.request('GET', '/tickets')).tickets.some((ticket) => ticket.order === order);
  }

  async file_ticket(body, key) {
    if (!(await this.isFiled(body.order))) await this.request('POST', '/tickets', { body, key });
    return { filed: true };
  }

  set_address({ order, address }) {
    return this.request('PUT', `/orders/${order}/address`, { body: { address } });
  }

  ship(body, key) {
    return this.request('POST', '/shipments', { body, key });
  }
}
