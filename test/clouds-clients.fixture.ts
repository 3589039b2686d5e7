// Each cloud's real SDK, set up as its own manual shows, with no address and no credentials. This file runs as an agent's.

const claudeOnBedrock = 'global.anthropic.claude-sonnet-4-5-20250929-v1:0';
const schema = { type: 'object' };
const name = 'delete_account';

/** Each gives a function that asks the model once, and then adds its reply and any tool's result to the conversation. */
export const clients = {
  async converse(text) {
    const { BedrockRuntime } = await import('@aws-sdk/client-bedrock-runtime');
    const client = new BedrockRuntime({ maxAttempts: 1 });
    const messages = [{ role: 'user', content: [{ text }] }];
    const toolConfig = { tools: [{ toolSpec: { name, inputSchema: { json: schema } } }] };
    const request = { modelId: claudeOnBedrock, messages, toolConfig };
    async function streamed() {
      const blocks = [];
      for await (const event of (await client.converseStream(request)).stream) {
        const {
          contentBlockIndex: at,
          start,
          delta,
        } = event.contentBlockStart ?? event.contentBlockDelta ?? {};
        if (start) blocks[at] = { toolUse: { ...start.toolUse, input: '' } };
        if (delta?.toolUse) blocks[at].toolUse.input += delta.toolUse.input;
        if (delta?.text) blocks[at] = { text: (blocks[at]?.text ?? '') + delta.text };
      }
      for (const { toolUse } of blocks) if (toolUse) toolUse.input = JSON.parse(toolUse.input);
      return blocks;
    }
    return async (stream) => {
      const content = stream ? await streamed() : (await client.converse(request)).output.message.content;
      const call = content.find(({ toolUse }) => toolUse)?.toolUse;
      const toolResult = { toolUseId: call?.toolUseId, content: [{ json: { deleted: call?.input.id } }] };
      messages.push({ role: 'assistant', content }, { role: 'user', content: [{ toolResult }] });
      return { call, text: content[0]?.text };
    };
  },

  async invoke(text) {
    const { AnthropicBedrock } = await import('@anthropic-ai/bedrock-sdk');
    return claude(new AnthropicBedrock({ maxRetries: 0 }), claudeOnBedrock, text);
  },

  async predict(text) {
    const { AnthropicVertex } = await import('@anthropic-ai/vertex-sdk');
    return claude(new AnthropicVertex({ maxRetries: 0 }), 'claude-sonnet-4-5@20250929', text);
  },

  async gemini(text) {
    const { GoogleGenAI } = await import('@google/genai');
    const config = { tools: [{ functionDeclarations: [{ name, parametersJsonSchema: schema }] }] };
    const chat = new GoogleGenAI({ vertexai: true }).chats.create({ model: 'gemini-2.5-flash', config });
    let message = text;
    return async (stream) => {
      const parts = [];
      const replies = stream ? await chat.sendMessageStream({ message }) : [chat.sendMessage({ message })];
      for await (const { candidates } of replies) parts.push(...candidates[0].content.parts);
      const call = parts.find(({ functionCall }) => functionCall)?.functionCall;
      message = { functionResponse: { id: call?.id, name, response: { deleted: call?.args.id } } };
      return { call, text: parts.map((part) => part.text ?? '').join('') };
    };
  },

  async azure(text) {
    const { AzureOpenAI } = await import('openai');
    const token = process.env.AZURE_OPENAI_AD_TOKEN;
    const { completions } = new AzureOpenAI({
      endpoint: process.env.AZURE_OPENAI_ENDPOINT,
      azureADTokenProvider: token && (async () => token),
      apiVersion: '2024-10-21',
      maxRetries: 0,
    }).chat;
    const messages = [{ role: 'user', content: text }];
    const request = {
      model: 'prod',
      messages,
      tools: [{ type: 'function', function: { name, parameters: schema } }],
    };
    return async (stream) => {
      const { choices } = await (stream
        ? completions.stream(request).finalChatCompletion()
        : completions.create(request));
      const { content, tool_calls } = choices[0].message;
      const result = { role: 'tool', tool_call_id: tool_calls?.[0].id, content: '{"deleted":7}' };
      messages.push({ role: 'assistant', content, tool_calls }, result);
      return { call: tool_calls?.[0], text: content };
    };
  },
};

function claude(client, model, text) {
  const messages = [{ role: 'user', content: text }];
  const request = { model, max_tokens: 99, messages, tools: [{ name, input_schema: schema }] };
  return async (stream) => {
    const { content } = await (stream
      ? client.messages.stream(request).finalMessage()
      : client.messages.create(request));
    const call = content.find(({ type }) => type === 'tool_use');
    const result = {
      type: 'tool_result',
      tool_use_id: call?.id,
      content: JSON.stringify({ deleted: call?.input.id }),
    };
    messages.push({ role: 'assistant', content }, { role: 'user', content: [result] });
    return { call, text: content[0]?.text };
  };
}

/** A tool loop. The input names a client and a way, as in "converse streamed". */
export default async function loop({ input }) {
  const [client, way] = input.split(' ');
  const ask = await clients[client]('Close account 7.');
  for (;;) {
    const { call, text } = await ask(way === 'streamed');
    if (!call) return text;
  }
}
