import type { RunHeader } from '../../core/run.ts';
import type { Step } from '../../core/step.ts';
import type { Resources, Trial } from '../../core/trial.ts';
import type { Input } from './files/input.ts';

/** The fields of a trial that a table's columns can hold. */
export type ColumnRole =
  'task' | 'outcome' | 'score' | 'agent' | 'trial' | 'cost' | 'time' | 'confidence' | 'tags';

export interface ReadOptions {
  /** The least score that passes. Default: only a full score of 1. */
  threshold?: number;
  /** The one scorer to read, where a file has several. Default: each, as an agent of its own. */
  scorer?: string;
  /** A table's columns, where their names are not the usual ones. */
  columns?: Partial<Record<ColumnRole, string>>;
}

type OptionalField =
  | 'input'
  | 'answer'
  | 'startedAt'
  | 'confidence'
  | 'severity'
  | 'reason'
  | 'checks'
  | 'actions'
  | 'usage'
  | 'stderr';

/**
 * One trial as its source records it. Missing fields are worked out from the steps, or else unknown. With neither an
 * outcome nor a score, it is unscored.
 */
export type Result = { [Key in OptionalField | 'outcome' | 'agent']?: Trial[Key] | undefined } & {
  /** Where it was read. A later file's repeats are numbered after an earlier one's. */
  file: string;
  task: string;
  /** For the trial, where users know it by the source's own id. It must be unique, and fit to name a file. */
  id?: string | undefined;
  /** From 1, where the source numbers its trials. */
  repeat?: number | undefined;
  /** The source's own id for this trial. One that an earlier file had too is a copy, and is dropped. */
  uid?: string | undefined;
  /** Decides the outcome where the source gives none, or where the user gives a threshold. */
  score?: number | null | undefined;
  tags?: string[] | undefined;
  resources?: Partial<Resources> | undefined;
  steps?: Step[];
  /** From an export of our own: the trial as it was, in a run whose design is given to `adopt`. */
  trial?: Trial;
};

export interface ReadContext extends ReadOptions {
  /** Adds a whole sentence that every report of the run must carry. */
  note(sentence: string): void;
  adopt(header: Pick<RunHeader, 'design' | 'notes'>): void;
}

export interface Importer {
  /** As the run's header records it. */
  format: string;
  /** As a message names it: "τ-bench". */
  name: string;
  recognises(input: Input, options: ReadOptions): boolean | Promise<boolean>;
  /** For a file that nobody recognises, what would make it one of this format, if it comes close. */
  nearMiss?(input: Input, options: ReadOptions): Promise<string | undefined>;
  /** Whether a folder beside this file is part of it, and so is not searched for other results. */
  owns?(input: Input, folder: string): boolean;
  /** The hidden files in which the tool keeps its latest run, best first. A search of a folder takes one. */
  hiddenFiles?: readonly string[];
  /** Set where one file is one repeat, so that files named together make one run. */
  repeatsByFile?: true;
  /** Set where the format names its scorers, so that one can be chosen. */
  namesScorers?: true;
  /** Set where summaries and settings could pass for this format. In a folder it then gives way to any other. */
  loose?: true;
  /**
   * Gets all the files of its format at once, and gives the same results in the same order every time: a trial's
   * steps are read again when asked for. Throws an `InputError` at a file that is damaged.
   */
  read(inputs: readonly Input[], context: ReadContext): AsyncIterable<Result>;
}
