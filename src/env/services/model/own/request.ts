import type { HttpRequest } from '../../../../core/call.ts';
import { isObject, type JsonObject } from '../../../../core/json.ts';
import type { Message } from '../../../../core/model.ts';
import type { Question } from '../../../../core/own-model.ts';
import type { HeaderList } from '../../../../core/step.ts';
import type { ProviderName } from '../../../../gateway/protocols/models/model-api.ts';

type Asked = Pick<Question, 'schema' | 'temperature'> & { model: string; system: string; turns: Message[] };

/** Anthropic requires a limit. */
const anthropicMaxTokens = 4096;

type Writer = (asked: Asked) => { path: string; body: object; headers?: HeaderList };

const makers = {
  openai: ({ model, system, turns, schema, temperature }) => ({
    path: '/v1/chat/completions',
    body: {
      model,
      messages: [...(system ? [{ role: 'system', content: system }] : []), ...turns],
      temperature,
      response_format: schema && {
        type: 'json_schema',
        json_schema: { name: 'reply', strict: true, schema },
      },
    },
  }),
  anthropic: ({ model, system, turns, schema, temperature }) => ({
    path: '/v1/messages',
    headers: [['anthropic-version', '2023-06-01']],
    body: {
      model,
      max_tokens: anthropicMaxTokens,
      system: system || undefined,
      messages: turns,
      temperature,
      output_config: schema && { format: { type: 'json_schema', schema } },
    },
  }),
  gemini: ({ model, system, turns, schema, temperature }) => ({
    path: `/v1beta/models/${encodeURIComponent(model.replace(/^models\//, ''))}:generateContent`,
    body: {
      systemInstruction: system ? { parts: [{ text: system }] } : undefined,
      contents: turns.map(({ role, content }) => ({
        role: role === 'assistant' ? 'model' : 'user',
        parts: [{ text: content }],
      })),
      generationConfig: {
        temperature,
        ...(schema && { responseMimeType: 'application/json', responseJsonSchema: schema }),
      },
    },
  }),
} satisfies Record<string, Writer>;

const writers: Record<ProviderName, Writer> = {
  ...makers,
  azure: (asked) => ({ ...makers.openai(asked), path: '/openai/v1/chat/completions' }),
  bedrock: ({ model, system, turns, temperature }) => ({
    path: `/model/${encodeURIComponent(model)}/converse`,
    body: {
      system: system ? [{ text: system }] : undefined,
      messages: turns.map(({ role, content }) => ({ role, content: [{ text: content }] })),
      inferenceConfig: { temperature },
    },
  }),
  vertex(asked) {
    const model = encodeURIComponent(asked.model).replace('%40', '@');
    if (!model.startsWith('claude'))
      return { ...makers.gemini(asked), path: `/v1/publishers/google/models/${model}:generateContent` };
    return {
      path: `/v1/publishers/anthropic/models/${model}:rawPredict`,
      body: { ...makers.anthropic(asked).body, model: undefined, anthropic_version: 'vertex-2023-10-16' },
    };
  },
};

/**
 * Requests for a question, best first. Reasoning models refuse a temperature and many servers a schema,
 * so each way asks for less than the one before.
 */
export function requestsFor(
  { messages, schema, temperature }: Question,
  provider: ProviderName,
  model: string,
  settings: JsonObject = {},
): HttpRequest[] {
  const instructions = messages.filter(({ role }) => role === 'system').map(({ content }) => content);
  const turns = messages
    .filter(({ role }) => role !== 'system')
    .map(({ role, content }) => ({ role, content }));
  // Also in words: a server that enforces a schema does not always show it to the model.
  if (schema)
    instructions.push(`Reply with one JSON object that fits this schema:\n${JSON.stringify(schema)}`);
  const system = instructions.join('\n\n');

  const forms = [{ schema, temperature }, { schema }, { temperature }, {}].map((wishes) => {
    const { path, body, headers = [] } = writers[provider]({ model, system, turns, ...wishes });
    return { path, headers, text: JSON.stringify(merged(body, settings)) };
  });
  return [...new Map(forms.map((form) => [form.text, form])).values()].map(({ path, headers, text }) => ({
    method: 'POST',
    path,
    headers: [['content-type', 'application/json'], ...headers],
    body: Buffer.from(text),
  }));
}

function merged(base: unknown, more: unknown): unknown {
  if (!isObject(base) || !isObject(more)) return more;
  const changed = Object.entries(more).map(([key, value]) => [key, merged(base[key], value)]);
  return { ...base, ...Object.fromEntries(changed) };
}
