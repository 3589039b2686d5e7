// A script that stands in for a language model, so that the demo needs no key. It is the same for both agents and
// makes no mistakes of its own: it looks the order up, refunds its total, and says what the tools told it.

/** @type {import('seatrial').ModelScript} */
export default function model({ messages }) {
  const order = /\b[A-Z]\d\d\b/.exec(messages.find(({ role }) => role === 'user').content)?.[0];
  const last = messages.at(-1);
  if (last.role === 'user') return { toolCalls: [{ name: 'get_order', arguments: { order } }] };

  const result = JSON.parse(last.content);
  const amount = find(result, last.name === 'get_order' ? 'total' : 'amount');
  if (amount === undefined)
    return { text: `Sorry, I could not refund order ${order}. Please try again later.` };
  if (last.name === 'get_order') return { toolCalls: [{ name: 'refund', arguments: { order, amount } }] };
  return { text: `I have refunded $${amount.toFixed(2)} for order ${order}.` };
}

/** A field at any depth, since a model reads a reply whatever its shape. */
function find(value, name) {
  if (typeof value !== 'object' || value === null) return undefined;
  return (
    value[name] ??
    Object.values(value)
      .map((part) => find(part, name))
      .find((found) => found !== undefined)
  );
}
