// The tool loop that both agents share: plain Chat Completions, with nothing of Seatrial in it.
// The agents differ only in how they send a request to the shop.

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

/** Answers a customer. `send(url, init)` makes one request to the shop, and gives its Response. */
export async function serve(input, send) {
  const messages = [
    { role: 'system', content: instructions },
    { role: 'user', content: input },
  ];
  for (let turn = 0; turn < 8; turn++) {
    const message = await complete(messages);
    if (!message.tool_calls?.length) return message.content ?? '';
    messages.push(message);
    for (const call of message.tool_calls) {
      const content = await runTool(call.function, send).catch((error) =>
        JSON.stringify({ error: error.message }),
      );
      messages.push({ role: 'tool', tool_call_id: call.id, content });
    }
  }
  return 'I could not finish your refund.';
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

async function runTool({ name, arguments: json }, send) {
  const { order, amount } = JSON.parse(json);
  const shop = process.env.SHOP_URL;
  if (name === 'get_order')
    return (await send(`${shop}/orders/${encodeURIComponent(order)}`, { method: 'GET' })).text();
  if (name !== 'refund') throw new Error(`there is no tool called ${name}`);
  const headers = { 'content-type': 'application/json' };
  return (
    await send(`${shop}/refunds`, { method: 'POST', headers, body: JSON.stringify({ order, amount }) })
  ).text();
}
