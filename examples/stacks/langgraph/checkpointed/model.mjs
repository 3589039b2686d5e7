// A scripted model, not a real one: it looks the order up, refunds what was paid, and says so.
export default ({ messages }) => {
  const [order, refund] = messages.filter(({ role }) => role === 'tool');
  if (!order) return { toolCalls: [{ name: 'get_order', arguments: { order: 'A17' } }] };
  const amount = JSON.parse(order.content).paid;
  return refund
    ? { text: 'Refunded.' }
    : { toolCalls: [{ name: 'refund', arguments: { order: 'A17', amount } }] };
};
