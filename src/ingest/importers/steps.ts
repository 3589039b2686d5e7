import type { HostedCall } from '../../core/model.ts';
import { blankStep, type Step } from '../../core/step.ts';

export type StepDraft = Pick<Step, 'kind' | 'name'> & Partial<Step>;

/** Numbers steps that are already in order. What a source records, it saw happen, so each counts as reached. */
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
