// A user whom a service briefs, as tau2 does. The model gets that brief as it is, and may have tools of its own.

import { isObject, parseJson } from '../../core/json.ts';
import type { Message } from '../../core/model.ts';
import type { Model, Question } from '../../core/own-model.ts';
import type { Briefing } from '../../core/service.ts';
import type { UserCall } from '../../core/step.ts';
import type { Verdict } from './played.ts';

const mostCallsInTurn = 25;

/** Tools are asked for in JSON, which every kind of model under `models.user` can write. */
const schema = {
  type: 'object',
  properties: { tool: { type: 'string' }, arguments: { type: 'string' }, message: { type: 'string' } },
  required: ['tool', 'arguments', 'message'],
  additionalProperties: false,
};

interface BriefedSituation extends Pick<Question, 'random' | 'signal'> {
  /** The conversation so far, as the agent has it. It is empty before the user's first message. */
  messages: readonly Message[];
  /** For each of the user's turns, the calls made in it. Those of this turn are added to the last. */
  calls: readonly UserCall[][];
}

export async function playBriefedUser(
  model: Model,
  briefing: Briefing,
  { messages, calls, ...asking }: BriefedSituation,
): Promise<Verdict> {
  const mistake = (text: string, what: string): Verdict => ({ type: 'mistake', text, what, advice: '' });
  const hasTools = briefing.tools.length > 0;
  const made = calls.at(-1) ?? [];
  while (made.length < mostCallsInTurn) {
    const prompt = promptOf(briefing, messages, calls);
    // tau2 plays its users at a temperature of 0.
    const reply = await model.ask({
      messages: prompt,
      temperature: 0,
      ...(hasTools && { schema }),
      ...asking,
    });
    const { tool = '', arguments: given = '', message = reply.text } = isObject(reply.data) ? reply.data : {};
    if (typeof tool === 'string' && tool !== '') {
      const json = typeof given === 'string' ? given.trim() || '{}' : JSON.stringify(given);
      if (!isObject(parseJson(json)))
        return mistake(json, `gave ${tool} arguments that are not a JSON object`);
      made.push({ name: tool, arguments: json, result: await briefing.call(tool, json) });
      continue;
    }
    const text = typeof message === 'string' ? message.trim() : '';
    if (text === '') return mistake(text, 'gave no message that could be read');
    if (!briefing.stops.some((stop) => text.includes(stop))) return { type: 'message', text };
    return messages.length > 0 ? { type: 'leave' } : mistake(text, 'left before it had asked for anything');
  }
  return mistake('', `made ${mostCallsInTurn} tool calls with no message`);
}

/** The roles are swapped, so that the model writes the user's side as its own. */
function promptOf(
  { instructions, greeting, tools }: Briefing,
  messages: readonly Message[],
  calls: readonly UserCall[][],
): Message[] {
  const howToCall = [
    'Reply in JSON. To use one of your tools, give its name in "tool" and a JSON object in "arguments", and leave "message" empty. To speak, leave those two empty.',
    `Your tools: ${JSON.stringify(tools)}`,
  ];
  const own = (move: { tool?: string; arguments?: string; message?: string }): Message => ({
    role: 'assistant',
    content:
      tools.length > 0
        ? JSON.stringify({ tool: '', arguments: '', message: '', ...move })
        : (move.message ?? ''),
  });
  return [
    { role: 'system', content: [instructions, ...(tools.length > 0 ? howToCall : [])].join('\n\n') },
    { role: 'user', content: greeting },
    ...calls.flatMap((made, turn): Message[] => {
      const [said, reply] = messages.slice(2 * turn, 2 * turn + 2);
      return [
        ...made.flatMap(({ name, arguments: json, result }): Message[] => [
          own({ tool: name, arguments: json }),
          { role: 'user', content: `Result of your ${name}: ${result}` },
        ]),
        ...(said ? [own({ message: said.content })] : []),
        ...(reply ? [{ role: 'user' as const, content: reply.content || '(no reply)' }] : []),
      ];
    }),
  ];
}
