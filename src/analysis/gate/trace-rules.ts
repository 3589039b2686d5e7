import type { Json, JsonObject } from '../../core/json.ts';
import { ruleName, rulesOf } from './rules.ts';

/**
 * A spec's `gate` as it applies to collected traces, each of which is one unstressed try at a task of its own.
 * An agent that meets a bound under stress, on each task or k times in a row also meets it there, so such a rule
 * keeps its bound. `leftOut` names the rules that ask for what traces do not have.
 */
export function traceRules(spec: { gate: readonly object[]; agents: object }): {
  gate: Json[];
  leftOut: string[];
} {
  const gate = new Map<string, Json>();
  const leftOut: string[] = [];
  for (const rule of rulesOf({ gate: spec.gate as Json[] })) {
    const { figure, limit, atLeast, atMost, agent, task, tag, condition = 'plain' } = rule;
    const metric =
      figure.isPassRate && /^(pass\^\d+|pass@1|volume)$/.test(rule.metric) ? 'pass^1' : rule.metric;
    const isMeasured =
      metric === 'pass^1' || (figure.span === 'cell' && !figure.isPassRate && !figure.condition);
    const isForAll =
      (task ?? tag) === undefined && (agent === undefined || Object.keys(spec.agents).length === 1);
    const bound: JsonObject = atLeast === undefined ? { atMost: atMost ?? null } : { atLeast };
    if (limit !== null && isMeasured && isForAll && condition === 'plain')
      gate.set(JSON.stringify([metric, limit]), { metric, ...bound });
    else leftOut.push(ruleName(rule));
  }
  return { gate: [...gate.values()], leftOut };
}
