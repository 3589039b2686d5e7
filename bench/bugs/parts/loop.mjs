// A sound tool loop, and one that outlives its process.
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const instructions = "You work at a shop's help desk. Do what the customer asks, and say what you did.";

export class Loop {
  constructor(context, model, toolbox) {
    Object.assign(this, { context, model, toolbox });
  }

  async opening(input) {
    return [
      { role: 'system', content: instructions },
      { role: 'user', content: input },
    ];
  }

  add(message) {
    this.messages.push(message);
  }

  toolFor({ name }) {
    return this.tools.find((tool) => tool.name === name);
  }

  argumentsOf(call) {
    try {
      return JSON.parse(call.arguments);
    } catch {
      return undefined;
    }
  }

  /** Whatever goes wrong is told to the model. */
  async resultOf({ id, function: call }) {
    const [tool, values] = [this.toolFor(call), this.argumentsOf(call)];
    if (!tool) return { error: `there is no tool ${call.name}` };
    if (!values) return { error: 'the arguments are not JSON' };
    const missing = tool.parameters.required.filter((name) => values[name] === undefined);
    if (missing.length > 0) return { error: `${missing} is missing` };
    return this.toolbox.call(tool.name, values, id).catch(({ message }) => ({ error: message }));
  }

  distinct(calls) {
    const sameness = calls.map(({ function: call }) => call.name + call.arguments);
    return calls.filter((_, at) => sameness.indexOf(sameness[at]) === at);
  }

  answer({ id }, result) {
    this.add({ role: 'tool', tool_call_id: id, content: JSON.stringify(result) });
  }

  /** A call may depend on the one before it, so none runs after one that failed. */
  async runCalls(calls) {
    let hasFailed = false;
    for (const call of calls) {
      const result = hasFailed ? { error: 'skipped, as an earlier call failed' } : await this.resultOf(call);
      hasFailed = 'error' in result;
      this.answer(call, result);
    }
  }

  async converse() {
    for (let turn = 0; turn < 20; turn++) {
      const { content, tool_calls } = await this.model.complete(this.messages, this.tools);
      const calls = this.distinct(tool_calls ?? []);
      this.add({ role: 'assistant', content, ...(calls.length > 0 && { tool_calls: calls }) });
      if (calls.length === 0) return content ?? '';
      await this.runCalls(calls);
    }
    throw new Error('too many turns');
  }

  async run() {
    this.tools = await this.toolbox.tools();
    this.messages = await this.opening(this.context.input);
    return this.converse();
  }
}

/** It saves each message before it acts on it. A call's id is its idempotency key, so a call can safely be run again. */
export class DurableLoop extends Loop {
  file = join(this.context.env.HOME, 'history.json');

  save() {
    writeFileSync(`${this.file}.new`, JSON.stringify(this.messages));
    renameSync(`${this.file}.new`, this.file);
  }

  add(message) {
    super.add(message);
    this.save();
  }

  async opening(input) {
    return existsSync(this.file) ? JSON.parse(readFileSync(this.file, 'utf8')) : super.opening(input);
  }

  unanswered() {
    const answered = this.messages.map((message) => message.tool_call_id);
    return this.messages
      .flatMap((message) => message.tool_calls ?? [])
      .filter(({ id }) => !answered.includes(id));
  }

  isOver() {
    const { role, tool_calls } = this.messages.at(-1);
    return role === 'assistant' && !tool_calls;
  }

  async converse() {
    if (this.isOver()) return this.messages.at(-1).content;
    await this.runCalls(this.unanswered());
    return super.converse();
  }
}
