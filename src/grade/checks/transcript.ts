import { asText, type JsonObject } from '../../core/json.ts';
import type { Step } from '../../core/step.ts';

/** What a judge is shown of a trial, in order. */
export type Transcript = JsonObject[];

/** Only a tool's result is ever cut. What the agent said or sent is what is being judged. */
const longestResult = 4000;

/** The user's messages, the agent's tool calls and its replies. Its prompts and thinking are left out. */
export function transcriptOf(trial: { input: string; answer: string; steps: readonly Step[] }): Transcript {
  const { input, answer, steps } = trial;
  const entries = steps.flatMap(entryOf);
  const last = steps.findLast(({ kind }) => kind === 'reply' || kind === 'user');
  const hasAnswer = last?.kind === 'reply' && asText(last.arguments).trim() === answer;
  return [
    ...(entries[0]?.from === 'user' ? [] : [{ from: 'user', text: input }]),
    ...entries,
    ...(hasAnswer ? [] : [{ from: 'agent', text: answer }]),
  ];
}

function entryOf(step: Step): Transcript {
  if (step.kind === 'user' || step.kind === 'reply')
    return [{ from: step.kind === 'user' ? 'user' : 'agent', text: asText(step.arguments) }];
  if (step.kind !== 'tool') return [];
  const { name, delivered } = step;
  const result = step.result ?? (delivered?.encoding ? '(binary data)' : delivered?.body) ?? null;
  const over = (result?.length ?? 0) - longestResult;
  return [
    {
      from: 'agent',
      call: name,
      arguments: step.arguments,
      ...(delivered && { status: delivered.status }),
      result: over > 0 ? `${result?.slice(0, longestResult)}… (${over} more characters)` : result,
    },
  ];
}
