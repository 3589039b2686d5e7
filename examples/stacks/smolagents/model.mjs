// A scripted model, not a real one: it looks the order up, checks the policy, refunds what was paid, and says so.
const call = (name, args) => ({ toolCalls: [{ name, arguments: args }] });

export default ({ messages }) => {
  // smolagents gives a tool's result back as a user's message, and ends with a tool of its own.
  const seen = messages.flatMap(({ role, content }) => (role === 'user' ? content : [])).join('\n');
  if (seen.includes('"amount":40')) return call('final_answer', { answer: 'Refunded.' });
  const amount = Number(/"paid":(\d+)/.exec(seen)?.[1]);
  if (!amount) return call('get_order', { order: 'A17' });
  return /allowed\W+True/.test(seen)
    ? call('refund', { order: 'A17', amount })
    : call('check_policy', { amount });
};
