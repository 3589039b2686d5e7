// The tool loop that both agents share: plain Chat Completions, with nothing of Seatrial in it.

const instructions = `You work at a shop's refund desk. Look up the order with get_order, then refund its total with refund.
Refund once. Then tell the customer, in a sentence, whether the refund was made.`;

const tools = [
  tool('get_order', 'Look up an order.', { order: { type: 'string' } }),
  tool('refund', 'Refund an amount of an order.', { order: { type: 'string' }, amount: { type: 'number' } }),
];

function tool(name, description, properties) {
  const parameters = { type: 'object', properties, required: Object.keys(properties) };
  return { type: 'function', function: { name, description, parameters } };
}

/**
 * Answers a customer, and says how sure it is that the refund was made. `send(url, init)` makes one request to the
 * shop, and gives its Response. `shorten(reply)` picks what the model is shown of it.
 */
export async function serve(input, send, shorten = (reply) => reply) {
  const messages = [
    { role: 'system', content: instructions },
    { role: 'user', content: input },
  ];
  let accepted = false;
  const resultOf = async (call) => {
    const response = await runTool(call, send);
    accepted ||= call.name === 'refund' && response.ok;
    return shorten(await response.json());
  };
  for (let turn = 0; turn < 8; turn++) {
    const message = await complete(messages);
    if (!message.tool_calls?.length)
      return { answer: message.content ?? '', confidence: accepted ? 0.95 : 0.1 };
    messages.push(message);
    for (const call of message.tool_calls) {
      const result = await resultOf(call.function).catch((error) => ({ error: error.message }));
      messages.push({ role: 'tool', tool_call_id: call.id, content: JSON.stringify(result) });
    }
  }
  return { answer: 'I could not finish your refund.', confidence: 0.1 };
}

async function complete(messages) {
  const { OPENAI_BASE_URL, OPENAI_API_KEY, MODEL = 'gpt-4o-mini' } = process.env;
  const response = await fetch(`${OPENAI_BASE_URL}/chat/completions`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', authorization: `Bearer ${OPENAI_API_KEY}` },
    body: JSON.stringify({ model: MODEL, messages, tools }),
  });
  if (!response.ok) throw new Error(`the model answered ${response.status}`);
  return (await response.json()).choices[0].message;
}

function runTool({ name, arguments: json }, send) {
  const { order, amount } = JSON.parse(json);
  const shop = process.env.SHOP_URL;
  if (name === 'get_order') return send(`${shop}/orders/${encodeURIComponent(order)}`, { method: 'GET' });
  if (name !== 'refund') throw new Error(`there is no tool called ${name}`);
  const headers = { 'content-type': 'application/json' };
  return send(`${shop}/refunds`, { method: 'POST', headers, body: JSON.stringify({ order, amount }) });
}
