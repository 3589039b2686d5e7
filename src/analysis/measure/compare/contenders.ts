import { basename } from 'node:path';
import type { Run } from '../../../core/run.ts';
import { type AgentCells, arrange } from '../cells.ts';

/** One agent of one run. */
export interface Contender {
  /** Short, and unlike any other's. */
  label: string;
  /** The run's place among those compared, from 0. */
  run: number;
  agent: AgentCells;
}

export function contendersIn(runs: readonly Run[]): Contender[] {
  const names = runNames(runs);
  return runs.flatMap((run, index) =>
    arrange(run).map((agent, _, { length }) => ({
      label: [runs.length > 1 ? (names[index] ?? []) : [], runs.length === 1 || length > 1 ? agent.name : []]
        .flat()
        .join(': '),
      run: index,
      agent,
    })),
  );
}

/** Whom a contender is measured against: its namesake in the first run, or else that run's first agent. */
export function opponentOf(contender: Contender, all: readonly Contender[]): Contender | undefined {
  const [first] = all;
  if (all.every(({ run }) => run === 0)) return contender === first ? undefined : first;
  if (contender.run === 0) return undefined;
  return all.find(({ run, agent }) => run === 0 && agent.name === contender.agent.name) ?? first;
}

function runNames(runs: readonly Run[]): string[] {
  const paths = runs.map(({ location }) => location);
  const distinct = [paths.map((path) => basename(path)), paths].find(
    (names) => new Set(names).size === runs.length,
  );
  return distinct ?? paths.map((path, index) => `${basename(path)} (${index + 1})`);
}
