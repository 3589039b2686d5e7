import type { Production } from '../../src/commands/production/production.ts';
import type { ActionEvent, ActionRequest } from '../../src/commands/viewer/actions.ts';
import type { History } from '../../src/present/data/history.ts';
import type { ProbeReport } from '../../src/present/data/probe.ts';
import type { ComparisonView } from '../../src/present/view/comparison.ts';
import type { Overview } from '../../src/present/view/overview.ts';
import type { RowPage } from '../../src/present/view/rows.ts';
import type { Headline, RunEntry } from '../../src/present/view/runs.ts';
import type { LoadProgress } from '../../src/present/view/task-grid.ts';
import type { ShownState, TrialView } from '../../src/present/view/trial.ts';
import type { Query } from '../route.ts';

/** Where the app gets what it shows. Runs go by their keys. */
export interface Source {
  runs(): Promise<RunEntry[]>;
  headline(run: string): Promise<Headline>;
  overview(run: string): Promise<Overview>;
  /** Null unless its trials are being read. */
  reading(run: string): Promise<LoadProgress | null>;
  probe(run: string): Promise<ProbeReport>;
  production(run: string, suite: string, agent: string): Promise<Production>;
  trials(run: string, query: Query): Promise<RowPage>;
  trial(run: string, id: string): Promise<TrialView>;
  state(run: string, hash: string): Promise<ShownState>;
  compare(runs: readonly string[]): Promise<ComparisonView>;
  /** A file holds one history, whatever is asked for. */
  history(of: Pick<Query, 'name' | 'branch'>): Promise<History>;
  opensAtHistory?: boolean;
  /** Only a server has these, and only its runs can change. */
  actions?: Actions;
}

export interface Actions {
  budget(run: string, id: string, request: ActionRequest): Promise<string>;
  act(run: string, id: string, request: ActionRequest, signal: AbortSignal): AsyncIterable<ActionEvent>;
}
