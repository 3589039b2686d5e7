// A plain tool loop on Chat Completions, for `conversation: lines`. Its arguments are ${tau2.url} and the model's name.
import { createInterface } from 'node:readline';

const [url, model] = process.argv.slice(2);
const { OPENAI_BASE_URL, OPENAI_API_KEY } = process.env;
const policy = await (await fetch(`${url}/policy`)).text();
const tools = (await (await fetch(`${url}/tools`)).json()).map(({ readOnly: _, ...tool }) => ({
  type: 'function',
  function: tool,
}));
const messages = [{ role: 'system', content: policy }];

async function complete() {
  const response = await fetch(`${OPENAI_BASE_URL}/chat/completions`, {
    method: 'POST',
    headers: { authorization: `Bearer ${OPENAI_API_KEY}`, 'content-type': 'application/json' },
    body: JSON.stringify({ model, messages, tools }),
  });
  if (!response.ok) throw new Error(`the model answered ${response.status}`);
  return (await response.json()).choices[0].message;
}

for await (const line of createInterface({ input: process.stdin })) {
  messages.push({ role: 'user', content: JSON.parse(line).input });
  for (;;) {
    const message = await complete();
    messages.push(message);
    if (!message.tool_calls?.length) break;
    for (const { id, function: call } of message.tool_calls) {
      const content = await fetch(`${url}/tools/${call.name}`, { method: 'POST', body: call.arguments })
        .then((response) => response.text())
        .catch((error) => `Error: ${error.message}`);
      messages.push({ role: 'tool', tool_call_id: id, content });
    }
  }
  console.log(JSON.stringify({ answer: messages.at(-1).content ?? '' }));
}
