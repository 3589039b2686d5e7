import type { Step } from '../../core/step.ts';
import type { Trial } from '../../core/trial.ts';
import { unreadDiagnostics } from '../../core/unread.ts';
import { noUsage, totalUsage, unknownUsage } from '../../core/usage.ts';

/** The parts of a trial's summary that come from its steps. */
export function tally(
  steps: readonly Step[],
  durationMs: number | null,
  answered: boolean,
): Pick<Trial, 'faults' | 'blocked' | 'actions' | 'resources' | 'usage' | 'diagnostics'> {
  const calls = steps.filter(({ kind, request }) => request !== null && kind !== 'session');
  const modelCalls = calls.filter(({ kind, usage }) => kind === 'model' || usage);
  const liveCalls = modelCalls.filter(({ replayed }) => !replayed);
  const waitedMs = calls.reduce(
    (sum, { startMs, endMs }) => sum + ((endMs ?? startMs ?? 0) - (startMs ?? 0)),
    0,
  );
  // A call that was refused costs nothing; one that was answered with no usage costs an unknown amount.
  const billed = liveCalls.filter(({ real, reached, error }) =>
    real ? real.status < 400 : reached && !error,
  );
  const usages = billed.map(({ completion, usage }) => completion?.usage ?? usage ?? unknownUsage);
  const blocked = steps.filter((step) => step.blocked).length;
  const diagnostics = unreadDiagnostics(steps);
  return {
    ...(diagnostics.length > 0 && { diagnostics }),
    ...(blocked > 0 && { blocked }),
    faults: steps.flatMap(({ index, fault, followOn, service, name, occurrence }) =>
      fault && service && !followOn ? [{ step: index, kind: fault, service, name, occurrence }] : [],
    ),
    actions: actionsIn(steps, answered),
    resources: {
      durationMs: durationMs && tenths(durationMs),
      steps: steps.length,
      modelCalls: liveCalls.length,
      errors: calls.filter(endedInError).length,
      callLatencyMs: calls.length > 0 ? tenths(waitedMs / calls.length) : null,
    },
    usage: modelCalls.length > 0 ? totalUsage([noUsage, ...usages]) : unknownUsage,
  };
}

/** A refusal of ours is an error even where the protocol sends it with a 200, as MCP and streams do. */
function endedInError({ delivered, fault, reached }: Step): boolean {
  return !delivered?.complete || delivered.status >= 400 || (fault !== null && fault !== 'stale' && !reached);
}

/** A tool call is one action, whether it was seen in the model's traffic, on the wire, or both. */
function actionsIn(steps: readonly Step[], answered: boolean): string[] {
  const hasModel = steps.some(({ kind }) => kind === 'model');
  const actions = steps.flatMap(({ index, kind, name, toolCall, completion, delivered, real }) => {
    if (kind === 'tool') return toolCall ? [] : [name];
    if (kind === 'reply') return hasModel ? [] : ['respond'];
    if (!completion) return [];
    // Of a damaged reply, only the calls that the agent went on to run.
    if (delivered !== real)
      return [...new Set(steps.map((step) => step.toolCall))].flatMap((call) =>
        call?.askedAt === index ? call.name : [],
      );
    return completion.toolCalls.length > 0 ? completion.toolCalls.map((call) => call.name) : ['respond'];
  });
  return answered && !hasModel && !steps.some(({ kind }) => kind === 'reply')
    ? [...actions, 'respond']
    : actions;
}

function tenths(ms: number): number {
  return Math.round(ms * 10) / 10;
}
