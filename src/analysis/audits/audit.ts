import type { Diagnostic, DiagnosticCode } from '../../core/diagnostic.ts';
import type { Design, Source } from '../../core/run.ts';
import type { Trial } from '../../core/trial.ts';
import type { AgentCells } from '../measure/cells.ts';
import { groupBy } from '../measure/grouping.ts';

/** A run as audits see it. */
export interface AuditedRun {
  design: Design;
  agents: readonly AgentCells[];
  /** Of every agent, pinned tasks included. */
  trials: readonly Trial[];
  /** Given only to the audits in `advisories`. */
  source?: Source;
}

/** Checks a run for one reason why a pass or a figure could be misleading. */
export type Audit = (run: AuditedRun) => Diagnostic[];

/** A diagnostic that puts no rule in doubt. */
export function warning(code: DiagnosticCode, subject: string, message: string, next: string): Diagnostic {
  return { code, subject, message, next, doubts: [] };
}

/** Audits each agent by itself. What holds for every agent is given once. */
export function forEachAgent(find: (agent: AgentCells, run: AuditedRun) => Diagnostic[]): Audit {
  return (run) => {
    const found = run.agents.flatMap((agent) =>
      find(agent, run).map((each) => ({ ...each, agent: agent.name })),
    );
    return [...groupBy(found, ({ message }) => message).values()].flatMap((alike) =>
      alike.length === run.agents.length ? alike.slice(0, 1).map(({ agent: _, ...shared }) => shared) : alike,
    );
  };
}
