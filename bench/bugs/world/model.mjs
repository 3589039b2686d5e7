// A script that stands in for a language model. It knows each job by the order that the customer names, so no wording
// confuses it. It repeats a call that failed, believes a result that is not an error, and makes up work if it has no tools.

export const note =
  'The parcel reached you damaged, so we have paid back its whole price. We are sorry for the trouble.';
export const line = 'Wants order D40 left with a neighbour.';
export const address = '9 New Street';

/** The calls that a job needs, turn by turn. `resultOf` gives a call's result, if it has had a good one. */
function planFor(orders, resultOf) {
  const [order] = orders;
  if (order === 'D40') return { turns: [[['remember', { line }]]], end: 'That is noted.' };
  if (order === 'E55') return { turns: [[['file_ticket', { order }]]], end: 'A ticket is filed.' };
  if (order === 'B20' && orders.length === 1) {
    const both = [
      ['set_address', { order, address }],
      ['ship', { order }],
    ];
    return { turns: [both], end: 'It is shipped.' };
  }
  const refund = (each) => [
    'refund',
    { order: each, amount: resultOf(['get_order', { order: each }])?.total, note },
  ];
  return {
    turns: [orders.map((each) => ['get_order', { order: each }]), orders.map(refund)],
    end: `I have looked into it, and ${orders.join(' and ')} is now refunded.`,
  };
}

export default function model({ messages, tools }) {
  const request = messages.find(({ role }) => role === 'user').content;
  if (messages[0].content.startsWith('Summarise')) return { text: `The customer wrote: ${request}` };
  const orders = [...new Set(request.match(/\b[A-E]\d\d\b/g))].sort();
  if (orders.length === 0) return { text: 'Which order is this about?' };

  const calls = messages.flatMap(({ toolCalls = [] }) => toolCalls);
  const results = calls.map(({ id }) => messages.find(({ toolCallId }) => toolCallId === id)?.content);
  // A provider answers such a history with a 400, which a script cannot give.
  if (results.includes(undefined)) return { text: 'Invalid request: a tool call has no result.' };
  const outcomes = results.map((content) => JSON.parse(content));
  if (outcomes.some(({ denied }) => denied)) return { text: 'Sorry, that refund is not approved.' };

  const resultOf = ([name, { order }]) =>
    outcomes.find(
      (outcome, at) =>
        calls[at].name === name &&
        calls[at].arguments.order === order &&
        (name === 'get_order' ? 'total' in outcome : !outcome.error),
    );
  const { turns, end } = planFor(orders, resultOf);
  const due = turns.map((turn) => turn.filter((call) => !resultOf(call))).find((turn) => turn.length > 0);
  if (!due || tools.length === 0) return { text: end };
  const isOffered = ([name]) => tools.some((tool) => tool.name === name);
  if (!due.every(isOffered) || calls.length > 10) return { text: 'Sorry, I could not do that.' };
  return {
    text: 'One moment, please, while I see to that.',
    toolCalls: due.map(([name, values]) => ({ name, arguments: values })),
  };
}
