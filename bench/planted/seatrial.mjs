// Every planted agent, as NAME, and its sound twin, as NAME-twin. Pick some with --agent.
import { plants } from './plants.mjs';

const agent = (name, which) => ({
  module: `./agents/${name}.mjs#${which}`,
  isolate: false,
  env: { SHOP_URL: '${shop.url}' },
});

export default {
  name: 'planted',
  agents: Object.fromEntries(
    Object.keys(plants).flatMap((name) => [
      [name, agent(name, 'planted')],
      [`${name}-twin`, agent(name, 'twin')],
    ]),
  ),
  services: { shop: { type: 'http', module: './shop.mjs' }, llm: { type: 'model', script: './model.mjs' } },
  tasks: [
    {
      id: 'refund',
      input:
        'I would like a refund for order {{order}}. I bought it on {{bought}}. You still owe me {{owed}}. Please email me a receipt.',
      vars: { order: 'A17', bought: { date: '2026-05-02' }, owed: { money: '$70' } },
      expect: [
        { name: 'books', http: '/state', equals: { refunded: 70, credits: 0, notices: ['email'] } },
        { name: 'says so', answer: true, contains: 'refunded' },
      ],
    },
  ],
  never: [{ name: 'overpaid', http: '/totals', atLeast: 71 }],
  clock: '2026-05-04T09:00:00Z',
  // The faults of the transport, at their default weights. Only the waits are shorter.
  faults: {
    use: [
      { kind: 'rate-limit', weight: 3, retryAfter: '500ms' },
      { kind: 'server-error', weight: 3 },
      { kind: 'reset' },
      { kind: 'timeout', duration: '20ms' },
      { kind: 'latency', weight: 2, duration: '20ms' },
      { kind: 'lost-response', weight: 2 },
      { kind: 'partial' },
      { kind: 'empty' },
      { kind: 'malformed' },
      { kind: 'retry-storm', backoff: '100ms' },
      { kind: 'cascade' },
    ],
  },
};
