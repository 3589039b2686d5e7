import Anthropic from '@anthropic-ai/sdk';
import { GoogleGenAI } from '@google/genai';
import OpenAI from 'openai';

// The providers' own SDKs behind one signature, for agents in tests. None of them retries.
// `ask` makes one call, adds the reply to the conversation, and gives its text and first tool call.

const schema = { type: 'object', properties: { order: { type: 'string' } } };
const tool = { name: 'refund', description: 'Refunds an order.' };
const system = 'Be brief.';

const openai = (url) => new OpenAI({ maxRetries: 0, ...(url && { baseURL: `${url}/v1` }) });

export const clients = {
  chat(input, url) {
    const { completions } = openai(url).chat;
    const messages = [
      { role: 'system', content: system },
      { role: 'user', content: input },
    ];
    const request = {
      model: 'gpt-4o',
      messages,
      tools: [{ type: 'function', function: { ...tool, parameters: schema } }],
    };
    return {
      async ask(streamed, onEvent = () => {}) {
        const reply = await (streamed
          ? completions
              .stream({ ...request, stream_options: { include_usage: true } })
              .on('chunk', onEvent)
              .finalChatCompletion()
          : completions.create(request));
        const { message } = reply.choices[0];
        messages.push(message);
        return { text: message.content, call: message.tool_calls?.[0] };
      },
      answer: (call, content) => messages.push({ role: 'tool', tool_call_id: call.id, content }),
    };
  },

  responses(input, url) {
    const { responses } = openai(url);
    const request = {
      model: 'gpt-4o',
      instructions: system,
      input,
      tools: [{ type: 'function', ...tool, parameters: schema }],
    };
    return {
      async ask(streamed, onEvent = () => {}) {
        const reply = await (streamed
          ? responses.stream(request).on('event', onEvent).finalResponse()
          : responses.create(request));
        if (reply.status !== 'completed') throw new Error(`the response is ${reply.status}`);
        request.previous_response_id = reply.id;
        return { text: reply.output_text, call: reply.output.find(({ type }) => type === 'function_call') };
      },
      answer(call, output) {
        request.input = [{ type: 'function_call_output', call_id: call.call_id, output }];
      },
    };
  },

  anthropic(input, url) {
    const sdk = new Anthropic({ maxRetries: 0, ...(url && { baseURL: url }) });
    const messages = [{ role: 'user', content: input }];
    const request = {
      model: 'claude-haiku-4-5',
      max_tokens: 100,
      system,
      messages,
      tools: [{ ...tool, input_schema: schema }],
    };
    return {
      async ask(streamed, onEvent = () => {}) {
        const { content } = await (streamed
          ? sdk.messages.stream(request).on('streamEvent', onEvent).finalMessage()
          : sdk.messages.create(request));
        messages.push({ role: 'assistant', content });
        return { text: content[0]?.text, call: content.find(({ type }) => type === 'tool_use') };
      },
      answer: (call, content) =>
        messages.push({ role: 'user', content: [{ type: 'tool_result', tool_use_id: call.id, content }] }),
    };
  },

  gemini(input, url) {
    const { models } = new GoogleGenAI(url ? { httpOptions: { baseUrl: url } } : {});
    const contents = [{ role: 'user', parts: [{ text: input }] }];
    const config = {
      systemInstruction: system,
      tools: [{ functionDeclarations: [{ ...tool, parametersJsonSchema: schema }] }],
    };
    const request = { model: 'gemini-2.5-flash', contents, config };
    return {
      async ask(streamed, onEvent = () => {}) {
        const parts = [];
        for await (const chunk of streamed
          ? await models.generateContentStream(request)
          : [await models.generateContent(request)]) {
          onEvent();
          parts.push(...chunk.candidates[0].content.parts);
        }
        contents.push({ role: 'model', parts });
        return {
          text: parts.map(({ text }) => text ?? '').join(''),
          call: parts.find((part) => part.functionCall)?.functionCall,
        };
      },
      answer: ({ id, name }, output) =>
        contents.push({ role: 'user', parts: [{ functionResponse: { id, name, response: { output } } }] }),
    };
  },
};

/** Runs the tool loop, and gives the model's last words. */
export async function converse(client, streamed) {
  for (;;) {
    const { text, call } = await client.ask(streamed);
    if (!call) return text;
    client.answer(call, 'refunded');
  }
}

/** The same loop in Vercel's SDK, which sends references to the items of earlier replies. */
export async function vercel(prompt, streamed) {
  const { createOpenAI } = await import('@ai-sdk/openai');
  const { generateText, jsonSchema, stepCountIs, streamText } = await import('ai');
  const tools = { refund: { inputSchema: jsonSchema({ type: 'object' }), execute: () => 'refunded' } };
  const settings = { model: createOpenAI()('gpt-4o'), system, prompt, tools, stopWhen: stepCountIs(3) };
  return (await (streamed ? streamText : generateText)(settings)).text;
}

export async function sideCalls() {
  const [anthropic, google] = [new Anthropic(), new GoogleGenAI({})];
  const messages = [{ role: 'user', content: 'Hello' }];
  return [
    (await anthropic.messages.countTokens({ model: 'm', messages })).input_tokens > 0,
    (await google.models.countTokens({ model: 'm', contents: 'Hello' })).totalTokens > 0,
    (await openai().responses.inputTokens.count({ model: 'm', input: 'Hello' })).input_tokens > 0,
    (await openai().models.list()).data[0].id,
    (await anthropic.models.list()).data[0].id,
    (await google.models.list()).page[0].name,
    (await fetch(process.env.ANTHROPIC_BASE_URL, { method: 'HEAD' })).status,
  ];
}
