import { asText, isObject, type Json, parseJson } from '../../core/json.ts';
import type { HostedCall, ToolCall } from '../../core/model.ts';
import { blankStep, type Step } from '../../core/step.ts';
import { type Usage, unknownUsage } from '../../core/usage.ts';

export type StepDraft = Pick<Step, 'kind' | 'name'> & Partial<Step>;

/** Numbers steps that are already in order. A recorded step is assumed to have reached its service. */
export function numbered(drafts: readonly StepDraft[]): Step[] {
  const occurrences = new Map<string, number>();
  return drafts.map((draft, at) => {
    const key = `${draft.kind} ${draft.name}`;
    const occurrence = (occurrences.get(key) ?? 0) + 1;
    occurrences.set(key, occurrence);
    return { ...blankStep, reached: true, ...draft, index: at + 1, occurrence };
  });
}

export function hostedStep({ name, arguments: given, result }: HostedCall): StepDraft {
  return { kind: 'tool', name, arguments: given, ...(result !== undefined && { result }) };
}

/** One message of a transcript, whoever wrote it down. */
export type Turn =
  | { role: 'user'; text: string }
  | { role: 'assistant'; text: string; toolCalls: ToolCall[]; usage?: Usage | undefined }
  | { role: 'tool'; text: string; callId?: string | null | undefined; failed?: boolean }
  /** What the transcript has no message for, such as a sub-agent's calls. */
  | { role: 'steps'; steps: StepDraft[] };

/** User turns, model calls and tool calls, in order. A result with no id answers the earliest open call. */
export function stepsOfTurns(turns: readonly Turn[]): Step[] {
  const steps: StepDraft[] = [];
  let open: { id: string; step: StepDraft }[] = [];
  for (const turn of turns) {
    if (turn.role === 'user') steps.push({ kind: 'user', name: 'user', arguments: turn.text });
    else if (turn.role === 'steps') steps.push(...turn.steps);
    else if (turn.role === 'assistant') {
      const { text, toolCalls, usage = unknownUsage } = turn;
      open = toolCalls.map(({ id, name, arguments: given }) => ({
        id,
        step: { kind: 'tool', name, arguments: given, reached: null },
      }));
      steps.push(
        { kind: 'model', name: 'model', completion: { text, toolCalls, usage } },
        ...open.map(({ step }) => step),
      );
    } else {
      const [call] = open.splice(
        Math.max(
          0,
          open.findIndex(({ id }) => id === turn.callId),
        ),
        1,
      );
      if (call)
        Object.assign(
          call.step,
          { reached: true },
          turn.failed ? { error: turn.text } : { result: turn.text },
        );
    }
  }
  return numbered(steps);
}

/** A message's content, which is text or a list of parts. Parts that are not text are left out. */
export function textIn(content: Json | undefined): string {
  if (!Array.isArray(content)) return asText(content ?? '');
  return content
    .flatMap((part) => (isObject(part) ? part.text : part))
    .filter((text) => typeof text === 'string')
    .join('\n');
}

/** Arguments that were written down as JSON text. */
export function parsedArguments(written: Json | undefined): Json {
  return typeof written === 'string' ? (parseJson(written) ?? written) : (written ?? null);
}
