const tool = globalThis.seatrialTool ?? ((fn) => fn);

const ran = [];
const functions = {
  reserve({ seat }) {
    ran.push(seat);
    return { seat, status: 'held' };
  },
  async confirm({ seat }) {
    await new Promise((resolve) => setTimeout(resolve, 10));
    ran.push(seat);
    return `Confirmed ${seat}.`;
  },
  async price({ seat }) {
    ran.push(seat);
    return (await fetch(`${process.env.SHOP_URL}/prices/${seat}`)).text();
  },
};
const tools = Object.fromEntries(Object.values(functions).map((work) => [work.name, tool(work)]));

async function resultOf({ id, function: { name, arguments: given } }) {
  let result;
  try {
    const returned = tools[name](JSON.parse(given));
    // A plain function must stay one, so its result is not awaited.
    result = name === 'reserve' ? returned : await returned;
  } catch (error) {
    result = `Failed: ${error}`;
  }
  return { role: 'tool', tool_call_id: id, content: JSON.stringify(result) };
}

const messages = [{ role: 'user', content: 'Book.' }];
for (;;) {
  const body = JSON.stringify({ model: 'gpt-5-mini', messages });
  const reply = await fetch(`${process.env.OPENAI_BASE_URL}/chat/completions`, { method: 'POST', body });
  const { message } = (await reply.json()).choices[0];
  if (!message.tool_calls) break;
  messages.push(message, ...(await Promise.all(message.tool_calls.map(resultOf))));
}
console.log(JSON.stringify(ran));
