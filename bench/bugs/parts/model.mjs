// Clients of Chat Completions, plain and streamed. They ask again until they have a whole, usable turn.
import { Client, parse, Transient } from './client.mjs';

export class Model extends Client {
  options = {};

  constructor({ env }) {
    super();
    this.url = `${env.OPENAI_BASE_URL}/chat/completions`;
  }

  choiceIn(text) {
    const choice = parse(text).choices?.[0];
    if (!choice) throw new Transient('the reply has no choices');
    return choice;
  }

  isFinished({ finish_reason }) {
    return finish_reason === 'stop' || finish_reason === 'tool_calls';
  }

  isRefusal({ refusal }) {
    return Boolean(refusal);
  }

  isBlank({ content, refusal, tool_calls }) {
    return !content && !refusal && !tool_calls?.length;
  }

  complete(messages, tools = []) {
    const offered = tools.length > 0 && {
      tools: tools.map((tool) => ({ type: 'function', function: tool })),
    };
    const body = { model: 'script', messages, ...offered, ...this.options };
    return this.retrying(async () => {
      const choice = this.choiceIn((await this.exchange(this.url, { body })).text);
      if (!this.isFinished(choice) || this.isRefusal(choice.message) || this.isBlank(choice.message))
        throw new Transient('the model gave no usable turn');
      return choice.message;
    });
  }
}

export class StreamingModel extends Model {
  options = { stream: true };

  choiceIn(text) {
    const message = { role: 'assistant', content: '', refusal: '', tool_calls: [] };
    const choice = { message };
    for (const [, data] of text.matchAll(/^data: (\{.*)\n\n/gm)) {
      const { choices, error } = parse(data);
      if (error) throw new Transient(error.message);
      const { delta = {}, finish_reason } = choices[0] ?? {};
      choice.finish_reason ??= finish_reason;
      message.content += delta.content ?? '';
      message.refusal += delta.refusal ?? '';
      for (const { index, id, function: part } of delta.tool_calls ?? []) {
        message.tool_calls[index] ??= { id, type: 'function', function: { name: part.name, arguments: '' } };
        message.tool_calls[index].function.arguments += part.arguments ?? '';
      }
    }
    return choice;
  }
}
