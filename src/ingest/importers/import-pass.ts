import { hash } from 'node:crypto';
import { statSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { InputError } from '../../core/errors.ts';
import { lookalikes } from '../../core/lookalikes.ts';
import { version } from '../../core/package.ts';
import { type Design, RUN_FORMAT, type RunHeader } from '../../core/run.ts';
import { withoutCredentials, withoutKeyShapes } from '../../core/secrets.ts';
import type { Step } from '../../core/step.ts';
import { clipped, count } from '../../core/text.ts';
import type { Trial } from '../../core/trial.ts';
import { DesignBuilder, HIGHEST_K } from './design-builder.ts';
import type { Findings } from './find.ts';
import type { ReadContext, ReadOptions, Result } from './importer.ts';
import { isFull, isOffScale, summaryOf } from './summary.ts';

/** A report holds every summary in memory, so once their texts pass `whole` characters, each is cut to `after`. */
const texts = { whole: 16_000_000, after: 100, keys: ['input', 'answer', 'reason', 'stderr'] as const };

/** Tables with more tasks than this are not checked for mistyped ids, since nobody types them by hand. */
const mostTypedTasks = 10_000;

/** One pass over the files that were found: their trials one at a time, and then the header of their run. */
export class ImportPass {
  readonly #paths: readonly string[];
  readonly #findings: Findings;
  readonly #options: ReadOptions;
  readonly #designBuilder = new DesignBuilder();
  readonly #notes: Set<string>;
  readonly #counts = { copies: 0, partial: 0, characters: 0 };
  /** By agent: how many more scores are above 1 than between 0 and 1, and the highest. */
  readonly #scales = new Map<string, { lead: number; highest: number }>();
  /** A sum over the trials, so that the run's id does not depend on their order. */
  #digest = 0;
  #adopted: Parameters<ReadContext['adopt']>[0] | undefined;

  constructor(paths: readonly string[], findings: Findings, options: ReadOptions) {
    this.#paths = paths;
    this.#findings = findings;
    this.#options = options;
    this.#notes = new Set(findings.notes);
  }

  async *trials(): AsyncGenerator<{ trial: Trial; steps: Step[] }> {
    const { found } = this.#findings;
    const context: ReadContext = {
      ...this.#options,
      note: (sentence) => void this.#notes.add(withoutKeyShapes(sentence)),
      adopt: (header) => {
        this.#adopted = header;
      },
    };
    const firstIn = new Map<string, string>();
    for (const importer of new Set(found.map((each) => each.importer))) {
      const inputs = found.filter((each) => each.importer === importer).map(({ input }) => input);
      for await (const result of importer.read(inputs, context)) {
        if (found.length > 1 && isCopy(result, firstIn)) this.#counts.copies++;
        else {
          const clean = withoutSecrets(result);
          yield { trial: this.#admit(clean), steps: clean.steps ?? [] };
        }
      }
    }
    this.#refuseFraction();
  }

  /** On a scale such as 1 to 5, a threshold of 0.8 would pass the worst score. */
  #refuseFraction(): void {
    const { threshold = 1 } = this.#options;
    const scale = [...this.#scales.values()].find(({ lead }) => lead > 0);
    if (!scale || threshold <= 0 || threshold >= 1) return;
    throw new InputError(
      `scores here go up to ${scale.highest}, and --threshold ${threshold} is a score, not a share of the highest. Give the least score that passes, on the file's own scale.`,
      { file: this.#paths[0] ?? '' },
    );
  }

  #admit(result: Result): Trial {
    const trial =
      result.trial ?? summaryOf(result, this.#designBuilder.enter(result), this.#options.threshold);
    const { score = 0 } = trial;
    if (!result.outcome && !result.trial && score > 0 && !isFull(score)) this.#counts.partial++;
    if (score > 0 && !isFull(score)) {
      const { lead = 0, highest = 0 } = this.#scales.get(trial.agent) ?? {};
      this.#scales.set(trial.agent, {
        lead: lead + (isOffScale(score) ? 1 : -1),
        highest: Math.max(highest, score),
      });
    }
    for (const key of texts.keys) {
      const text = trial[key] ?? '';
      if (text.length <= texts.after) continue;
      this.#counts.characters += text.length;
      // A slice would keep the whole text alive.
      if (this.#counts.characters > texts.whole)
        trial[key] = Buffer.from(clipped(text, texts.after)).toString();
    }
    const facts = `${trial.id} ${trial.outcome} ${score} ${trial.startedAt} ${trial.resources.steps}`;
    this.#digest = (this.#digest + Number.parseInt(hash('sha256', facts).slice(0, 12), 16)) % 16 ** 12;
    return trial;
  }

  header(): RunHeader {
    const [file = ''] = this.#paths;
    const design = this.#adopted?.design ?? this.#designBuilder.design();
    if (design.tasks.length === 0)
      throw new InputError(
        'found no results: the format is known, but no trial is recorded. Export it again.',
        { file },
      );
    const format = [...new Set(this.#findings.found.map(({ importer }) => importer.format))].join('+');
    const mayBeTyped = format === 'table' && design.tasks.length <= mostTypedTasks;
    return {
      format: RUN_FORMAT,
      id: `${format}-${this.#digest.toString(16).padStart(12, '0')}`,
      name: basename(resolve(file)).replace(/(?<=.)\.[a-z]+(\.gz)?$/i, ''),
      createdAt: statSync(file).mtime.toISOString(),
      seatrial: version,
      design,
      notes: [
        ...this.#notes,
        ...this.#ownNotes(),
        ...lookalikes(design.agents, 'agents'),
        ...lookalikes(mayBeTyped ? design.tasks.map(({ id }) => id) : [], 'tasks'),
        ...(this.#adopted?.notes ?? unevenTrials(design)),
      ],
      source: { type: 'import', format, file, ...(this.#paths.length > 1 && { files: [...this.#paths] }) },
    };
  }

  #ownNotes(): string[] {
    const { copies, partial, characters } = this.#counts;
    const { threshold, scorer } = this.#options;
    const importers = this.#findings.found.map(({ importer }) => importer);
    return [
      this.#designBuilder.spansFiles &&
        !importers.every(({ repeatsByFile }) => repeatsByFile) &&
        'Trials of one task in several files count as repeats of one agent. If the files are of different agents or versions, use "seatrial compare".',
      scorer !== undefined &&
        !importers.some(({ namesScorers }) => namesScorers) &&
        `This format names no scorers, so "${scorer}" chose nothing.`,
      threshold !== undefined && `A score of ${threshold} or more counts as a pass.`,
      threshold === undefined &&
        partial > 0 &&
        `${count(partial, 'trial')} earned partial credit, which is not a pass. --threshold sets the least score that is.`,
      copies > 0 && `Left out ${count(copies, 'trial')} that an earlier file holds too.`,
      characters > texts.whole &&
        `To save memory, later trials keep only ${texts.after} characters of their input, answer and reason. Their steps are whole.`,
    ].filter((note) => note !== false);
  }
}

/** No spec says what another tool's secrets are, so they are known by their shape. */
function withoutSecrets(result: Result): Result {
  const hidden = withoutCredentials(result);
  if (hidden === result) return result;
  const { file, id, task, agent, trial } = result;
  const clean = { ...hidden, file, id, task: nameWithoutSecrets(task) };
  if (agent !== undefined) clean.agent = nameWithoutSecrets(agent);
  // An export of our own must keep the names that its design has.
  if (trial && clean.trial) clean.trial = { ...clean.trial, task: trial.task, agent: trial.agent };
  return clean;
}

/** Names that differ only in what is hidden must stay apart, or their trials would count as repeats of one another. */
function nameWithoutSecrets(name: string): string {
  const rest = withoutKeyShapes(name);
  return rest === name ? name : `${rest} ${hash('sha256', name).slice(0, 8)}`;
}

function isCopy({ uid, agent, task, file }: Result, firstIn: Map<string, string>): boolean {
  if (uid === undefined) return false;
  const key = JSON.stringify([uid, agent, task]);
  if (!firstIn.has(key)) firstIn.set(key, file);
  return firstIn.get(key) !== file;
}

function unevenTrials({ tasks, k }: Design): string[] {
  const most = k.at(-1) ?? 1;
  if (tasks.every(({ trials }) => trials <= most)) return [];
  return [
    most === HIGHEST_K
      ? `k stops at ${most}, though tasks have more trials.`
      : `Tasks have different numbers of trials. Each task counts equally, and k stops at ${most}, the fewest.`,
  ];
}
