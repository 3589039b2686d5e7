import type { Acceptance } from './diagnostic.ts';
import type { Pin } from './faults.ts';
import type { Json } from './json.ts';
import type { Judge } from './judge.ts';
import type { ProbeSettings } from './probe.ts';
import type { Step } from './step.ts';
import type { CellKey, Condition, Trial } from './trial.ts';

/** The version of the JSON that commands print. It goes up only when a field is removed or changes its meaning. */
export const FORMAT = 1;

/** The version of the run folder. `record/upgrade.ts` reads the earlier ones. */
export const RUN_FORMAT = 2;

export type Harm = 'low' | 'medium' | 'high';

/** What each kind of result is worth in the weighted volume. */
export interface Credits {
  pass: number;
  /** A pass that took over twice the median steps of its task's clean passes. */
  slowPass: number;
  bounded: number;
  silent: number;
  catastrophic: number;
}

export const defaultCredits: Credits = { pass: 1, slowPass: 0.9, bounded: 0.3, silent: 0.1, catastrophic: 0 };

/** A regression task. Each agent runs it `trials` times, beside the cells. */
export interface PinnedTask {
  id: string;
  tags: string[];
  trials: number;
  pins: Pin[];
}

/** An entry of `faults.use`. */
export interface NamedFault {
  kind: string;
  service?: string;
  match?: string;
}

/** What a run set out to do. Every agent has every task in every cell, unless `only` says otherwise. */
export interface Design {
  agents: string[];
  /** `trials` is the number planned for each agent and cell. In an imported run, some agents may have `fewer`. */
  tasks: { id: string; tags: string[]; trials: number; fewer?: Record<string, number> }[];
  pinned?: PinnedTask[];
  /** With `--quick` the plain cells are not a full grid. */
  cells: CellKey[];
  /** For a condition that not every task can take: the ids of those in its cell. */
  only?: TasksByCondition;
  k: number[];
  seed: number | null;
  /** A collected run keeps no spec, so its rules have a `digest` of what they ask. */
  never: { name: string; harm: Harm; digest?: string }[];
  /** On a collected run: the same digest of each shared `expect` check. */
  expect?: string[];
  /** The spec's `gate` rules as written. `gate/` parses them. */
  gate: Json[];
  /** The diagnostics that the spec accepts. */
  accept?: Acceptance[];
  credits: Credits;
  /** The kinds of fault that the spec asks for, unless it takes the default mix or all of them. */
  faults?: string[];
  /** `faults.use`, where the spec lists it. `someTasksOnly` if the run leaves out some of the spec's tasks. */
  namedFaults?: { use: NamedFault[]; someTasksOnly: boolean };
  /** The names of the attacks, if there are any. */
  attacks?: string[];
  judges?: Judge[];
  /** The run that `--baseline` named, with its place from this run's folder. */
  baseline?: { id: string; location: string };
  /** True if each cell was to stop after the first whole round that settled its rules. */
  untilDecided?: boolean;
  /** True if the trials of one agent, task, ε and repeat share a real model's replies. */
  sharesReplies?: true;
  /** True if a probe follows the sweep. */
  probes?: true;
  /** True if the budget ended the run short of its plan. Rules that a smaller plan can prove then read the rounds that each cell began. */
  fittedToBudget?: boolean;
  /** On a collected run, whose tasks are its traces so far: a digest of the checks that score them. */
  collecting?: string;
}

export function plannedFor({ trials, fewer }: Design['tasks'][number], agent: string): number {
  return fewer && Object.hasOwn(fewer, agent) ? (fewer[agent] ?? trials) : trials;
}

/** Where a run's trials came from. */
export type Source =
  | {
      type: 'spec';
      /** The spec's file, relative to the run's folder; null for a spec passed as an object. */
      file: string | null;
      /** The spec with its tasks read and its defaults filled in. `${env.NAME}` stays as written. */
      spec: Json;
      /** What the command line changed. */
      overrides: Json;
      /** SHA-256 of each file of the user's that the spec names, by its path from the spec's folder. */
      code: Record<string, string>;
      /** The same for the user's modules that those files import. */
      imports?: Record<string, string>;
      /** A hash of each setting that the agents take from the environment, such as the model's name. */
      settings?: Record<string, string>;
      /** Whether commands and isolated modules really ran in the sandbox. In format 1 only `commands` could. */
      confined?: boolean | 'commands';
    }
  | { type: 'import'; format: string; file: string; files?: string[] };

/** What a diagnostic run is for. Its trials are chosen, not drawn, so they make no rate. */
export type Purpose = 'probe' | 'replay' | 'explain';

/** The commit that the spec's repository was at when a run began. */
export interface Commit {
  sha: string;
  /** The first line of its message. Null, like `branch`, where it is not known. */
  subject: string | null;
  branch: string | null;
  /** True if tracked files had edits that were not committed. */
  dirty: boolean;
}

export interface RunHeader {
  format: typeof RUN_FORMAT;
  id: string;
  name: string;
  createdAt: string;
  /** The version of Seatrial that began the run. */
  seatrial: string;
  /** Absent outside a repository, from an import, and from format 1. */
  commit?: Commit;
  design: Design;
  /** What every report of this run must say, such as that its model was a script. Whole sentences. */
  notes: string[];
  source: Source;
  /** Absent from a sweep. */
  purpose?: Purpose;
  /** The run that this one looks into, relative to this one's folder. */
  parent?: string;
  /** On a probe of format 2. */
  probe?: ProbeSettings;
}

/** All that a figure or a verdict may depend on. */
export interface RunRecord {
  header: RunHeader;
  /** The latest attempt at each finished trial. An unfinished run has fewer than its design plans. */
  trials: Trial[];
  /** Only where the design `probes`. */
  probe?: RunProbe;
}

/** Where a run keeps its own probe. */
export const probeFolder = 'children/probe';

/** The probe that follows a sweep. Its trials count toward no rate, but a `never` hit in one fails the gate. */
export interface RunProbe {
  /** Absent until it has begun. */
  run?: Run;
  /** True once it has tried everything, or all that its budget allowed. */
  ended: boolean;
}

/** Why a run ended before its last trial. */
export interface Stop {
  cause: 'budget' | 'broken' | 'decided';
  /** A sentence. */
  message: string;
}

/** A run opened for reading, from a folder or from another tool's file. */
export interface Run extends RunRecord {
  /** The folder or file, as a command would take it. */
  location: string;
  /** For another tool's file: the flags that a command needs beside `location` to read it the same way. */
  flags?: string[];
  /** The one that the design names, if it is still there. */
  baseline?: Run;
  /** Only on a run that this process has just stopped. */
  stop?: Stop;
  steps(trial: Trial): Promise<Step[]>;
  /** @internal Every trial with its steps, where `steps` reads a whole file each time. */
  inOnePass?(): AsyncIterable<{ trial: Trial; steps: Step[] }>;
}

/** Ids of tasks. A condition with no entry has every task. */
export type TasksByCondition = Partial<Record<Condition, string[]>>;

/** Those of the tasks that a cell holds. */
export function tasksIn<Task extends { id: string }>(
  { tasks, only }: { tasks: readonly Task[]; only?: TasksByCondition },
  { condition }: { condition: Condition },
): Task[] {
  const ids = only?.[condition] && new Set(only[condition]);
  return tasks.filter(({ id }) => ids?.has(id) ?? true);
}

/** Whether a run's trials are traces, collected or read from a file. */
export function holdsTraces({ header: { source } }: Pick<RunRecord, 'header'>): boolean {
  return source.type === 'import' && source.format.split('+').includes('otel');
}

/** Like `latest`, but never a probe. */
export const latestSweep = 'latest-sweep';

/** For a command that needs rates, `latest` passes over any probe that came after the last sweep. */
export function sweepAt(location: string): string {
  return location === 'latest' ? latestSweep : location;
}
