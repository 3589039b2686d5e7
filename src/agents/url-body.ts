import { isObject, type Json, mapValues } from '../core/json.ts';
import { expandJson, placeholdersIn } from '../core/template.ts';
import type { TurnContext } from './agent-kind.ts';

const history = '${messages}';

/** The body of one turn's POST, from the agent's `preset` and `body`. */
export function bodyOf(
  { preset, body }: { preset?: string; body?: Json },
  { scope, messages, conversing }: TurnContext,
): Json {
  const said = messages.map(({ role, content }) => ({ role, content }));

  /** `${messages}` alone is the list, and as an item of a list it is spread into it. */
  function fill(template: Json): Json {
    if (template === history) return said;
    if (Array.isArray(template)) return template.flatMap((item) => (item === history ? said : [fill(item)]));
    return isObject(template) ? mapValues(template, fill) : expandJson(template, scope);
  }

  if (!preset) return fill(body ?? { input: '${input}', ...(conversing && { messages: history }) });
  const { messages: own = history, ...fields } = isObject(body) ? body : {};
  const reads = (name: string) => (value: Json) => placeholdersIn(value).some((each) => each.name === name);
  // Messages written for one turn, such as a system prompt and the input, get the earlier turns before the input.
  const chat =
    Array.isArray(own) && !reads('messages')(own)
      ? own.flatMap((item, at) => [
          ...(at === own.findLastIndex(reads('input')) ? said.slice(0, -1) : []),
          fill(item),
        ])
      : fill(own);
  return { messages: chat, ...mapValues(fields, fill) };
}

/** Whether the body holds the input though no template of the user's asks for it. */
export function addsInput({ preset, body }: { preset?: string; body?: Json }): boolean {
  return preset ? !(isObject(body) && 'messages' in body) : body === undefined;
}
