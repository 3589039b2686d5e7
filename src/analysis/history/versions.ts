import { digest } from '../../core/digest.ts';
import { isObject, type JsonObject } from '../../core/json.ts';
import type { RunHeader, RunRecord } from '../../core/run.ts';
import { some } from '../../core/text.ts';
import type { CellKey } from '../../core/trial.ts';
import { earlierRun } from '../gate/earlier-run.ts';
import { type AgentCells, arrange, cellName } from '../measure/cells.ts';

/** A run of a history. Two runs are compared only where they have the same version of a task and of a cell. */
export interface VersionedRun extends RunRecord {
  agents: AgentCells[];
  /** By task id. It changes with the task's input, fixtures, checks or judge. */
  tasks: Map<string, string>;
  /** By cell name. It changes with the stress that the cell applies. */
  cells: Map<string, string>;
}

/** The runs must be given from the oldest. A task that is put back as it was gets its old version again. */
export function versioned(records: readonly RunRecord[]): VersionedRun[] {
  /** The runs that were the first to have some version of a task. */
  const firsts: { record: RunRecord; at: number; ids: Set<string> }[] = [];
  return records.map((record, at) => {
    const { header } = record;
    const { tasks, pinned = [], cells, judges = [] } = header.design;
    const since = new Map<string, number>();
    const unseen = new Set([...tasks, ...pinned].map(({ id }) => id));
    for (const first of firsts) {
      const { changed } = earlierRun(record, first.record, { withNever: true });
      for (const id of first.ids) if (!changed.has(id) && unseen.delete(id)) since.set(id, first.at);
    }
    if (unseen.size > 0) firsts.push({ record, at, ids: unseen });
    const grading = [judges.map(({ fingerprint }) => fingerprint), specOf(header).gaveUp];
    const pins = new Map(pinned.map((task) => [task.id, task.pins]));
    const versionOf = (id: string): string => digest([id, since.get(id) ?? at, grading, pins.get(id)]);
    return {
      ...record,
      agents: arrange(record),
      tasks: new Map([...tasks, ...pinned].map(({ id }) => [id, versionOf(id)])),
      cells: new Map(cells.map((key) => [cellName(key), cellVersion(header, key)])),
    };
  });
}

function specOf({ source }: RunHeader): JsonObject {
  return source.type === 'spec' && isObject(source.spec) ? source.spec : {};
}

function cellVersion(header: RunHeader, key: CellKey): string {
  const { perturb, faults, conditions } = specOf(header);
  const own = [conditions].flat().filter((each) => isObject(each) && each.type === key.condition);
  // A release may add rewordings and faults to the defaults.
  const release = header.seatrial.split('.', 2);
  return digest([
    cellName(key),
    key.epsilon > 0 && [perturb, release],
    key.lambda > 0 && [faults, header.design.faults, release],
    own,
  ]);
}

/** How a run differs from the one before it in what it tests, such as `task refund changed`. */
export function changesBetween(before: VersionedRun, after: VersionedRun): string[] {
  const agents = (run: VersionedRun): Map<string, string> =>
    new Map(run.agents.map(({ name }) => [name, '']));
  const cells = (run: VersionedRun): Map<string, string> =>
    new Map([...run.cells].map(([name, version]) => [`(${name})`, version]));
  return [
    ...differences('agent', agents(before), agents(after)),
    ...differences('task', before.tasks, after.tasks),
    ...differences('cell', cells(before), cells(after)),
    ...(before.header.design.seed === after.header.design.seed ? [] : ['another seed']),
  ];
}

function differences(noun: string, before: Map<string, string>, after: Map<string, string>): string[] {
  return Object.entries({
    added: [...after.keys()].filter((name) => !before.has(name)),
    changed: [...after].flatMap(([name, version]) => ((before.get(name) ?? version) === version ? [] : name)),
    removed: [...before.keys()].filter((name) => !after.has(name)),
  }).flatMap(([verb, names]) =>
    names.length > 0 ? `${noun}${names.length > 1 ? 's' : ''} ${some(names)} ${verb}` : [],
  );
}
