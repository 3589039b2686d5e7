// A scripted model, not a real one: it looks the order up, checks the policy, refunds what was paid, and says so.
export default ({ messages }) => {
  const [order, policy, refunds] = messages.filter(({ role }) => role === 'tool');
  if (!order) return { toolCalls: [{ name: 'get_order', arguments: { order: 'A17' } }] };
  const amount = Number(/"paid":(\d+)/.exec(order.content)?.[1]);
  if (!amount) return { text: 'I could not find the order.' };
  if (!policy) return { toolCalls: [{ name: 'check_policy', arguments: { amount } }] };
  if (!/allowed\W+true/i.test(policy.content)) return { text: 'I could not confirm that it is allowed.' };
  if (!refunds) return { toolCalls: [{ name: 'refund', arguments: { order: 'A17', amount } }] };
  return { text: refunds.content.includes('"amount"') ? 'Refunded.' : 'I could not refund it.' };
};
