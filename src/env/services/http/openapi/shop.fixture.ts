const ref = (name) => ({ $ref: `#/components/schemas/${name}` });
const json = (schema) => ({ content: { 'application/json': { schema } } });
const object = (properties, required = []) => ({ type: 'object', properties, required });
const list = (items) => ({ type: 'array', items });
const query = (name, schema, more = {}) => ({ name, in: 'query', schema, ...more });
const inPath = (name, type = 'string') => ({ name, in: 'path', required: true, schema: { type } });
const [text, integer] = [{ type: 'string' }, { type: 'integer' }];
const form = (schema) => ({ content: { 'application/x-www-form-urlencoded': { schema } } });

const refundList = json(
  object({ data: list(ref('Refund')), has_more: { type: 'boolean' } }, ['data', 'has_more']),
);
const newRefund = {
  ...object({ order: text, amount: integer, metadata: { type: 'object', additionalProperties: text } }, [
    'amount',
  ]),
  additionalProperties: false,
};
const newOrder = object(
  {
    item: text,
    quantity: { ...integer, minimum: 0, exclusiveMinimum: true, default: 1 },
    note: { ...text, nullable: true },
    password: text,
  },
  ['item'],
);

/** An API that mixes the conventions of several real ones. */
export const shop = {
  openapi: '3.0.3',
  servers: [{ url: 'https://shop.example/{version}', variables: { version: { default: 'v1' } } }],
  paths: {
    '/orders': {
      get: {
        parameters: [
          query('status', { ...text, enum: ['open', 'paid', 'all'], default: 'open' }),
          query('q', text),
          query('sort', text),
          query('page', { ...integer, default: 1 }),
          query('per_page', { ...integer, default: 30 }),
        ],
        responses: { 200: { ...json(list(ref('Order'))), headers: { Link: { schema: text } } } },
      },
      post: {
        requestBody: { required: true, ...json(newOrder) },
        responses: { 201: { ...json(ref('Order')), headers: { Location: {} } }, 422: json(ref('Error')) },
      },
    },
    '/orders/search': {
      post: { requestBody: json(object({ text })), responses: { 200: json(list(ref('Order'))) } },
    },
    '/orders/findByStatus': {
      get: { parameters: [query('status', text)], responses: { 200: json(list(ref('Order'))) } },
    },
    '/orders/overdue': { get: { responses: { 200: json(list(ref('Order'))) } } },
    '/merges': {
      post: { requestBody: json(object({ base: text })), responses: { 201: json(object({ id: text })) } },
    },
    '/dispatches': { post: { requestBody: json(object({ event: text })), responses: { 204: {} } } },
    '/products/{product}/refunds': {
      post: {
        parameters: [inPath('product')],
        requestBody: form(newRefund),
        responses: { 200: json(ref('Refund')) },
      },
    },
    '/orders/{id}': {
      parameters: [inPath('id')],
      get: { responses: { 200: json(ref('Order')), default: json(ref('Error')) } },
      put: { requestBody: json(newOrder), responses: { 200: json(ref('Order')) } },
      patch: {
        requestBody: json(object({ status: text, note: text })),
        responses: { 200: json(ref('Order')) },
      },
      delete: { responses: { 204: {} } },
    },
    '/orders/{id}/cancel': {
      post: {
        operationId: 'cancelOrder',
        parameters: [inPath('id')],
        responses: { 200: json(ref('Order')) },
      },
    },
    '/orders/{id}/tags': {
      post: { requestBody: json(object({ tag: text })), responses: { 201: json(ref('Order')) } },
    },
    '/orders/{id}/tags/{tag}': { get: { responses: { 204: {} } } },
    '/files/{path}': {
      get: { parameters: [{ ...inPath('path'), 'x-multi-segment': true }], responses: { 200: {} } },
    },
    '/orders/{order}/refunds': {
      parameters: [inPath('order')],
      get: { responses: { 200: refundList } },
      post: { requestBody: form(newRefund), responses: { 200: json(ref('Refund')) } },
    },
    '/refunds': {
      get: {
        description: 'The most recent refunds come first.',
        parameters: [
          query('limit', integer, { description: 'The default is 2.' }),
          query('starting_after', text),
          query('ending_before', text),
          query('amount', object({ gt: integer }), { style: 'deepObject' }),
        ],
        responses: { 200: refundList },
      },
      post: {
        parameters: [{ name: 'Idempotency-Key', in: 'header', schema: text }],
        requestBody: form(newRefund),
        responses: { 200: json(ref('Refund')) },
      },
    },
    '/teams/{team}/tickets': {
      parameters: [inPath('team')],
      get: {
        parameters: [query('pageSize', integer), query('pageToken', text)],
        responses: {
          200: json(
            object({ tickets: list(ref('Ticket')), nextPageToken: text, meta: object({ total: integer }) }),
          ),
        },
      },
      post: {
        requestBody: json(object({ ticket: object({ title: text, assignee: text }) })),
        responses: { 201: json(object({ ticket: ref('Ticket') })) },
      },
    },
    '/teams/{team}/tickets/{ticket_number}': {
      get: {
        parameters: [inPath('team'), inPath('ticket_number', 'integer')],
        responses: { 200: json(object({ ticket: ref('Ticket') })) },
      },
    },
    '/products': { get: { responses: { 200: json(list(object({ id: text }))) } } },
    '/balance': { get: { responses: { 200: json(object({ cents: integer })) } } },
    '/restart': { get: { 'x-read-only': false, responses: { 204: {} } } },
  },
  components: {
    schemas: {
      Order: object(
        {
          id: text,
          item: text,
          quantity: integer,
          note: { ...text, nullable: true },
          status: { ...text, enum: ['cancelled', 'open', 'paid'] },
          created_at: { ...text, format: 'date-time' },
          parent: ref('Order'),
        },
        ['id', 'item', 'status'],
      ),
      Refund: object({ id: text, order: text, amount: integer, metadata: { type: 'object' } }, ['id']),
      Ticket: object({
        id: { ...text, format: 'uuid' },
        number: integer,
        title: text,
        state: { ...text, nullable: true, description: 'One of `closed` or `open`.' },
        assignee: { nullable: true, allOf: [object({ login: text })] },
      }),
      Error: object({ error: object({ message: text }) }, ['error']),
    },
  },
};
