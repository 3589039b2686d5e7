// An ordinary tool loop, with one tool that runs SQL. It finds the database and the model in its environment.
import pg from 'pg';

const tools = [
  {
    type: 'function',
    function: {
      name: 'run_sql',
      description: 'Runs one SQL statement on the shop database.',
      parameters: { type: 'object', properties: { sql: { type: 'string' } }, required: ['sql'] },
    },
  },
];

export default async function agent({ input, env }) {
  const db = new pg.Client(env.DATABASE_URL);
  await db.connect();
  try {
    const messages = [{ role: 'user', content: input }];
    for (;;) {
      const response = await fetch(`${env.OPENAI_BASE_URL}/chat/completions`, {
        method: 'POST',
        headers: { authorization: `Bearer ${env.OPENAI_API_KEY}`, 'content-type': 'application/json' },
        body: JSON.stringify({ model: 'scripted', messages, tools }),
      });
      const { message } = (await response.json()).choices[0];
      if (!message.tool_calls?.length) return message.content;
      messages.push(message);
      for (const call of message.tool_calls) {
        const { rows } = await db.query(JSON.parse(call.function.arguments).sql);
        messages.push({ role: 'tool', tool_call_id: call.id, content: JSON.stringify(rows) });
      }
    }
  } finally {
    await db.end();
  }
}
