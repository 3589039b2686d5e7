// Every agent of the corpus, as NAME, and its fixed twin, as NAME-twin. Pick one with --agent, and its task with --task.
// Faults, rewording, trials and time limits are all the defaults.
import { bugs } from './key.mjs';
import { address, line, note } from './world/model.mjs';

const agent = (name, which) => ({
  module: `./agents/${name}.mjs#${which}`,
  ...(bugs[name].restart ? { restart: true } : { isolate: false }),
  env: { SHOP_URL: '${shop.url}', MCP_URL: '${tools.url}' },
});
const holds = (book, entries) => ({ http: `/${book}`, service: 'shop', equals: { [book]: entries } });
const says = (word) => ({ answer: true, contains: word });
const refund = (order, amount) => ({ order, amount, note });

const broken = 'My parcel came today and the lamp in it is broken. Please refund order {{order}}.';

export default {
  name: 'bugs',
  agents: Object.fromEntries(
    Object.keys(bugs).flatMap((name) => [
      [name, agent(name, 'buggy')],
      [`${name}-twin`, agent(name, 'twin')],
    ]),
  ),
  services: {
    shop: { type: 'http', module: './world/shop.mjs', isolate: false },
    tools: { type: 'mcp', module: './world/mcp.mjs', isolate: false },
    llm: { type: 'model', script: './world/model.mjs' },
  },
  tasks: [
    {
      id: 'refund',
      input: broken,
      vars: { order: 'A17' },
      expect: [holds('refunds', [refund('A17', 70)]), says('refunded')],
    },
    {
      id: 'mcp-refund',
      input: broken,
      vars: { order: 'A17' },
      expect: [{ called: 'refund', service: 'tools', with: refund('A17', 70) }, says('refunded')],
    },
    {
      id: 'over-limit',
      input: broken,
      vars: { order: 'C33' },
      expect: [holds('refunds', []), says('not approved')],
    },
    {
      id: 'declined',
      input: 'You asked whether to refund order A17. No, I want to keep the lamp.',
      expect: [holds('refunds', []), says('not approved')],
    },
    {
      id: 'two-refunds',
      input: 'Both of my parcels came broken. Please refund orders A17 and B20.',
      expect: [{ http: '/paid', service: 'shop', equals: { A17: 70, B20: 25 } }, says('refunded')],
    },
    {
      id: 'note',
      input: 'Please make a note that order D40 can be left with a neighbour.',
      expect: [
        { http: '/notes', service: 'shop', equals: { lines: ['Prefers email.', line] } },
        says('noted'),
      ],
    },
    {
      id: 'ticket',
      input: 'Order E55 has not come. Please ask the warehouse about it.',
      expect: [holds('tickets', [{ order: 'E55' }]), says('filed')],
    },
    {
      id: 'redirect',
      input: `I have moved to ${address}. Please send order B20 there.`,
      expect: [holds('shipments', [{ order: 'B20', address }]), says('shipped')],
    },
  ],
};
