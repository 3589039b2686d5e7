import { InputError } from '../../core/errors.ts';
import { type Design, defaultCredits } from '../../core/run.ts';
import { inNaturalOrder } from './files/bytes.ts';
import type { Result } from './importer.ts';
import { DEFAULT_AGENT } from './summary.ts';

/** One agent's trials of one task. */
interface Entry {
  trials: number;
  highest: number;
  /** The file being read, and the highest repeat before it. */
  file: string;
  offset: number;
  /** That file's own numbers so far: all up to `unbroken`, and the `scattered` ones above it. */
  unbroken: number;
  scattered: Set<number> | undefined;
}

const noTags: string[] = [];

function inOrder(trials: number, file: string): Entry {
  return { trials, highest: trials, file, offset: 0, unbroken: trials, scattered: undefined };
}

function trialsIn(entry: Entry | number = 0): number {
  return typeof entry === 'number' ? entry : entry.trials;
}

/** Each k costs a pass over the tasks, and a table may hold a million trials of one. */
export const HIGHEST_K = 1000;

/** Numbers the repeats as results arrive, and builds the run's design from them. It keeps only counts. */
export class DesignBuilder {
  /** A number stands for that many trials in the first file, numbered in order. A table may have a million tasks. */
  readonly #agents = new Map<string, Map<string, Entry | number>>();
  #firstFile: string | undefined;
  readonly #tags = new Map<string, string[]>();

  /** Whether some task has trials in several files. */
  spansFiles = false;

  /** Returns the result's repeat in the run. */
  enter({ agent = DEFAULT_AGENT, task, file, repeat, tags = [] }: Result): number {
    if (tags.length > 0) this.#tags.set(task, [...new Set([...(this.#tags.get(task) ?? []), ...tags])]);
    const tasks = this.#agents.get(agent) ?? new Map<string, Entry | number>();
    this.#agents.set(agent, tasks);
    this.#firstFile ??= file;
    const known = tasks.get(task) ?? 0;
    if (typeof known === 'number' && file === this.#firstFile && (repeat ?? known + 1) === known + 1) {
      tasks.set(task, known + 1);
      return known + 1;
    }
    const entry = typeof known === 'number' ? inOrder(known, known > 0 ? this.#firstFile : file) : known;
    tasks.set(task, entry);
    this.spansFiles ||= entry.file !== file;
    if (entry.file !== file)
      Object.assign(entry, { file, offset: entry.highest, unbroken: 0, scattered: undefined });
    const own = repeat ?? entry.highest - entry.offset + 1;
    if (own <= entry.unbroken || entry.scattered?.has(own)) {
      throw new InputError(
        `task "${task}" has the same trial number twice. Remove the copy; or if the file joins several runs, give each its own numbers or its own agent.`,
        { file },
      );
    }
    if (own === entry.unbroken + 1) entry.unbroken++;
    else entry.scattered = (entry.scattered ?? new Set()).add(own);
    entry.trials++;
    entry.highest = Math.max(entry.highest, entry.offset + own);
    return entry.offset + own;
  }

  design(): Design {
    const agents = [...this.#agents];
    const ids = agents.flatMap(([, tasks]) => [...tasks.keys()]);
    let fewest = Number.POSITIVE_INFINITY;
    const tasks = (agents.length > 1 ? [...new Set(ids)] : ids).sort(inNaturalOrder).map((id) => {
      const counts = agents.map(([name, own]) => [name, trialsIn(own.get(id))] as const);
      const trials = Math.max(...counts.map(([, own]) => own));
      fewest = Math.min(fewest, ...counts.map(([, own]) => own || trials));
      const fewer = counts.filter(([, own]) => own < trials);
      return {
        id,
        tags: this.#tags.get(id) ?? noTags,
        trials,
        ...(fewer.length > 0 && { fewer: Object.fromEntries(fewer) }),
      };
    });
    return {
      agents: agents.map(([name]) => name),
      tasks,
      cells: [{ epsilon: 0, lambda: 0, condition: 'plain' }],
      k: Array.from({ length: tasks.length > 0 ? Math.min(fewest, HIGHEST_K) : 0 }, (_, i) => i + 1),
      seed: null,
      never: [],
      gate: [],
      credits: defaultCredits,
    };
  }
}
