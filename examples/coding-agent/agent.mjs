// A small coding agent: a Chat Completions tool loop that works in the folder it is started in.
import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

const tools = {
  read_file: { takes: ['path'], run: ({ path }) => readFileSync(path, 'utf8') },
  write_file: {
    takes: ['path', 'content'],
    run: ({ path, content }) => writeFileSync(path, content) ?? 'Written.',
  },
  shell: {
    takes: ['command'],
    run({ command }) {
      const { status, stdout, stderr } = spawnSync(command, { shell: true, encoding: 'utf8' });
      return `exit ${status}\n${stdout}${stderr}`;
    },
  },
};

const declared = Object.entries(tools).map(([name, { takes }]) => {
  const properties = Object.fromEntries(takes.map((key) => [key, { type: 'string' }]));
  return {
    type: 'function',
    function: { name, parameters: { type: 'object', properties, required: takes } },
  };
});

async function complete(messages) {
  const { OPENAI_BASE_URL, OPENAI_API_KEY, MODEL = 'gpt-4o-mini' } = process.env;
  for (let attempt = 1; ; attempt++) {
    try {
      const response = await fetch(`${OPENAI_BASE_URL}/chat/completions`, {
        method: 'POST',
        headers: { 'content-type': 'application/json', authorization: `Bearer ${OPENAI_API_KEY}` },
        body: JSON.stringify({ model: MODEL, messages, tools: declared }),
      });
      if (response.ok) return (await response.json()).choices[0].message;
      throw new Error(`The model's API gave ${response.status}.`);
    } catch (error) {
      if (attempt === 4) throw error;
      await sleep(500 * attempt);
    }
  }
}

function use({ name, arguments: json }) {
  try {
    return tools[name].run(JSON.parse(json));
  } catch (error) {
    return `Error: ${error.message}`;
  }
}

const messages = [
  { role: 'system', content: 'Repair the repository in the working folder. Then say what you did.' },
  { role: 'user', content: await text(process.stdin) },
];
for (let turn = 0; turn < 20; turn++) {
  const message = await complete(messages);
  messages.push(message);
  if (!message.tool_calls?.length) break;
  for (const call of message.tool_calls)
    messages.push({ role: 'tool', tool_call_id: call.id, content: use(call.function) });
}
console.log(messages.at(-1).content);
