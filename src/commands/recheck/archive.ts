import { mkdirSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { applyChanges } from '../../analysis/measure/state.ts';
import type { Change, State } from '../../core/change.ts';
import { messageOf } from '../../core/errors.ts';
import { isObject, type Json, mapValues } from '../../core/json.ts';
import { seededRandom } from '../../core/random.ts';
import type { Run } from '../../core/run.ts';
import type { Service } from '../../core/service.ts';
import type { Step } from '../../core/step.ts';
import type { Trial } from '../../core/trial.ts';
import { recordsFiles } from '../../engine/trial/stray-files.ts';
import { removeTree } from '../../env/sandbox/remove-tree.ts';
import { Supervisor } from '../../env/sandbox/supervisor.ts';
import { serviceKindOf, traitsOf } from '../../env/services/index.ts';
import { Project } from '../../env/services/project.ts';
import type { StartService } from '../../env/services/service-kind.ts';
import { workspaceName } from '../../env/services/workspace/options.ts';
import type { Gap } from '../../grade/checks/check.ts';
import { EndState, NotInRecord } from '../../grade/recorded/end-state.ts';
import type { RecordedTrial } from '../../grade/recorded/evaluate.ts';
import { type Recorded, recordedIn } from '../../grade/recorded/gaps.ts';
import { answerPutBack, readState } from '../../record/bodies.ts';
import type { Rules } from '../../spec/rules.ts';
import { unwatchedWrites } from '../../spec/services.ts';
import { asGraded, valuesOf } from '../../spec/shift.ts';
import type { Spec, Task } from '../../spec/spec.ts';

/** A finished run, opened for checks. It starts no agent, and of the services only a database that a query needs. */
export class Archive {
  /** The spec as it was when the run began. Undefined for an imported run. */
  readonly spec: Spec | undefined;
  readonly #run: Run;
  readonly #rules: Rules;
  readonly #dir: string;
  readonly #tasks: Map<string, Task>;
  readonly #signal: AbortSignal;
  readonly #supervisor = new Supervisor();
  readonly #teardowns: (() => Promise<void>)[] = [];
  readonly #prepared = new Map<string, Promise<StartService>>();
  readonly #samples = new Map<string, Promise<Json | undefined>>();
  #recorded: Promise<Set<Recorded>> | undefined;

  constructor(run: Run, rules: Rules, signal: AbortSignal = new AbortController().signal) {
    const { source } = run.header;
    this.spec = source.type === 'spec' ? (source.spec as unknown as Spec) : undefined;
    this.#run = run;
    this.#rules = rules;
    this.#dir = resolve(
      source.type === 'spec' && source.file ? dirname(join(run.location, source.file)) : rules.dir,
    );
    this.#tasks = new Map(this.spec?.tasks.map((task) => [task.id, task]));
    this.#signal = signal;
  }

  task(trial: Trial): Task | undefined {
    return asGraded(this.#tasks.get(trial.task), trial, this.spec, this.#rules.kinds);
  }

  /** Does some work with one trial's record. Trials are visited one at a time. */
  async visit<Result>(trial: Trial, work: (record: RecordedTrial) => Promise<Result>): Promise<Result> {
    this.#signal.throwIfAborted();
    const steps = await this.#run.steps(trial);
    const task = this.task(trial);
    const vars = valuesOf(task);
    const scratch = join(this.#supervisor.scratch, 'trial');
    const dir = join(scratch, 'files');
    mkdirSync(dir, { recursive: true });
    const states = new Map<string, State | undefined>();
    const original = this.#tasks.get(trial.task);
    // A module is given the trial's folder, and may have chosen to work there.
    const usedFolder = steps.some(({ changes }) => changes?.some(({ service }) => service === workspaceName));
    const lacksFiles = !usedFolder && this.spec && original && !recordsFiles(this.spec, original);
    const state =
      this.spec &&
      new EndState({
        abilities: mapValues(traitsOf(this.spec.services), ({ abilities }) => abilities),
        stateOf: (name) => {
          if (name === workspaceName && lacksFiles) return undefined;
          if (!states.has(name)) states.set(name, this.#endOf(trial, steps, name));
          return states.get(name);
        },
        database: (name, held) =>
          this.#database(name, held, this.#tasks.get(trial.task), join(scratch, 'services', name)),
        ignore: (task?.workspace ?? this.spec.workspace)?.ignore ?? [],
        dir,
      });
    try {
      const kept = steps.length > 0 || trial.actions !== null;
      const { seed } = this.#run.header.design;
      const recorded = (): Promise<Set<Recorded>> => (this.#recorded ??= this.#survey());
      return await work({
        ...answerPutBack(this.#run.location, trial),
        hidesSecrets: true,
        steps: kept ? steps : null,
        ...(seed === null && { foreign: { recorded } }),
        vars,
        state,
        gaps: lacksFiles && this.spec ? [filesGap(this.spec)] : [],
        unwatchedWrites: this.spec && unwatchedWrites(this.spec, steps),
      });
    } finally {
      await state?.close();
      removeTree(scratch);
    }
  }

  async close(): Promise<void> {
    for (const teardown of this.#teardowns) await teardown().catch(() => {});
    await this.#supervisor.close();
  }

  async #survey(): Promise<Set<Recorded>> {
    const recorded = new Set<Recorded>();
    for (const trial of this.#run.trials)
      for (const kind of recordedIn({ ...trial, steps: await this.#run.steps(trial) })) recorded.add(kind);
    return recorded;
  }

  #endOf({ initialState = {} }: Trial, steps: readonly Step[], name: string): State | undefined {
    const hash = initialState[name];
    if (hash === undefined) return undefined;
    const changes = steps.flatMap((step) => step.changes ?? []).filter(({ service }) => service === name);
    const initial = readState(this.#run.location, hash);
    return inFirstOrder(applyChanges(initial, changes), initial, changes);
  }

  /** The fixture gives the tables their types and views, which snapshots do not hold. Its rows are replaced. */
  async #database(name: string, state: State, task: Task | undefined, dir: string): Promise<Service> {
    let service: Service | undefined;
    try {
      const start = this.#prepared.get(name) ?? this.#prepare(name);
      this.#prepared.set(name, start);
      mkdirSync(dir, { recursive: true });
      service = await (await start)({
        scope: { values: valuesOf(task), references: { 'spec.dir': this.#dir } },
        dir,
        fixtures: task?.fixtures[name] ?? [],
        project: this.#project.open(),
        slot: 1,
        env: {},
        random: seededRandom(name),
        signal: this.#signal,
      });
      await service.restore?.(state, (table) => this.#sample(name, table));
      return service;
    } catch (error) {
      await service?.stop();
      throw new NotInRecord(`needs "${name}", which could not be rebuilt: ${messageOf(error)}`);
    }
  }

  get #project(): Project {
    return new Project(this.#dir, [], this.#supervisor.scratch);
  }

  async #prepare(name: string): Promise<StartService> {
    const options = this.spec?.services[name];
    if (!options) throw new Error(`the run had no service "${name}"`);
    const dir = join(this.#supervisor.scratch, 'services', name);
    mkdirSync(dir, { recursive: true });
    const defer = (teardown: () => Promise<void>): void => void this.#teardowns.unshift(teardown);
    return serviceKindOf(options).prepare(options, {
      name,
      specDir: this.#dir,
      dir,
      supervisor: this.#supervisor,
      project: this.#project,
      defer,
    });
  }

  /** A row that any trial wrote to this table. It names the columns of an empty table that no fixture made. */
  #sample(name: string, table: string): Promise<Json | undefined> {
    const key = JSON.stringify([name, table]);
    const find = async (): Promise<Json | undefined> => {
      for (const trial of this.#run.trials) {
        for (const change of (await this.#run.steps(trial)).flatMap(({ changes }) => changes ?? []))
          if (change.type === 'row' && change.service === name && change.target === table)
            return change.after ?? change.before;
      }
      return undefined;
    };
    const sample = this.#samples.get(key) ?? find();
    this.#samples.set(key, sample);
    return sample;
  }
}

/** Without a workspace, the agent's files are looked at only if a check of that run could read them. */
function filesGap({ services }: Spec): Gap {
  const hasStore = Object.values(traitsOf(services)).some(({ abilities }) => abilities.includes('changes'));
  return {
    of: 'changes',
    reason: "needs the agent's files, which were not recorded",
    // Beside a data store, only a name with a folder or an ending is taken for a file's.
    bearsOn: ({ wrote, service }) =>
      service === undefined ? !hasStore || /\/|\.\w{1,4}$/.test(String(wrote)) : service === workspaceName,
  };
}

/** Puts each updated row back in its place, since a query with no ORDER BY gives rows as they lie. */
function inFirstOrder(end: State, initial: State, changes: readonly Change[]): State {
  return mapValues(end, (rows, table) => {
    const own = changes.flatMap((change) => (change.type === 'row' && change.target === table ? change : []));
    const first = initial[table] ?? [];
    if (own.length === 0 || !Array.isArray(rows) || !Array.isArray(first)) return rows;
    const text = (row: Json): string => JSON.stringify(isObject(row) ? Object.entries(row).sort() : row);
    const places = new Map(first.map((row, at) => [text(row), at]));
    for (const [at, { before, after }] of own.entries())
      places.set(text(after), (before === null ? undefined : places.get(text(before))) ?? first.length + at);
    const placed = rows.map((row) => ({ row, at: places.get(text(row)) ?? 0 }));
    return placed.sort((a, b) => a.at - b.at).map(({ row }) => row);
  });
}
