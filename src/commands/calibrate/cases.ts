import { InputError, messageOf, type Place } from '../../core/errors.ts';
import { asText, isObject, type Json, type JsonObject, mapValues, parseJson } from '../../core/json.ts';
import type { Run } from '../../core/run.ts';
import { expand, placeholdersIn, type Scope } from '../../core/template.ts';
import { count } from '../../core/text.ts';
import type { Values } from '../../core/trial.ts';
import { show } from '../../engine/run/browse.ts';
import { openRun } from '../../engine/run/open.ts';
import { type Transcript, transcriptOf } from '../../grade/checks/judge.ts';
import { judgeUses } from '../../spec/judges.ts';
import { asGraded, valuesOf } from '../../spec/shift.ts';
import type { LoadedSpec, Spec } from '../../spec/spec.ts';
import { type LabelRow, labelOf, readLabelRows } from './labels.ts';

/** With fewer rows of one label, even a flawless judge's rate for it may be under 0.83. */
const fewRows = 20;

/** Every labelled row of a file, checked before the judge is asked anything. */
export async function casesIn(
  file: string,
  loaded: LoadedSpec,
  rubric: string,
  run: string | undefined,
): Promise<{ cases: Case[]; unlabelled: number; warnings: string[] }> {
  const variables = placeholdersIn(rubric).flatMap(({ type, name }) => (type === 'variable' ? name : []));
  const roles = new Set(judgeUses(loaded.spec).flatMap((use) => (use.rubric === rubric ? use.role : [])));
  const rows = await readLabelRows(file, variables);
  const reader = new CaseReader(loaded, rubric, run);
  const cases: Case[] = [];
  for (const row of rows) {
    const label = labelOf(row, roles);
    if (label !== null) cases.push(await reader.read(row, label));
  }
  if (cases.length === 0)
    throw new InputError(
      'no row has a "label". Write true where the rubric holds and false where it does not.',
      { file },
    );

  const warnings: string[] = [];
  for (const label of [true, false]) {
    const own = cases.filter((each) => each.label === label).length;
    const where = `where the rubric ${label ? 'holds' : 'does not hold'}`;
    if (own === 0)
      throw new InputError(`there is no row ${where}, so that kind of error cannot be measured. Add some.`, {
        file,
      });
    if (own < fewRows)
      warnings.push(`With only ${count(own, 'row')} ${where}, corrected rates will have wide intervals.`);
  }
  const unlabelled = rows.length - cases.length;
  const copies =
    cases.length -
    new Set(cases.map(({ statement, transcript }) => JSON.stringify([statement, transcript]))).size;
  if (unlabelled > 0) warnings.push(`Left out ${count(unlabelled, 'row')} with no label.`);
  if (copies > 0) {
    warnings.push(
      `Counted ${count(copies, 'row')} with the same text as another. If they are copies, and not separate trials, the intervals are too narrow.`,
    );
  }
  return { cases, unlabelled, warnings };
}

/** One labelled row, as the judge will get it. */
interface Case {
  statement: string;
  transcript: Transcript;
  label: boolean;
  place: Place;
}

interface Material {
  transcript: Transcript;
  input: string;
  values: Values;
}

/** Turns labelled rows into questions. A row is a trial of a run, a transcript, or an answer. */
class CaseReader {
  readonly #loaded: LoadedSpec;
  readonly #rubric: string;
  readonly #run: string | undefined;
  readonly #runs = new Map<string | undefined, Promise<Run>>();
  readonly #lines = new Map<string, number | undefined>();

  constructor(loaded: LoadedSpec, rubric: string, run: string | undefined) {
    this.#loaded = loaded;
    this.#rubric = rubric;
    this.#run = run;
  }

  async read({ cells, place }: LabelRow, label: boolean): Promise<Case> {
    try {
      const text = (name: string): string => asText(cells[name] ?? '').trim();
      const { transcript, input, values } = text('trial')
        ? await this.#recorded(text('trial'), this.#run ?? (text('run') || undefined), place)
        : this.#written(cells, text);
      // Of a recorded trial, a column such as "task" or "id" must not replace a variable.
      const given = Object.fromEntries(Object.entries(cells).filter(([name]) => text(name)));
      const all = text('trial') ? { ...given, ...values } : { ...values, ...given };
      return { statement: this.#statement({ values: all, references: { input } }), transcript, label, place };
    } catch (error) {
      throw error instanceof InputError ? new InputError(messageOf(error), place) : error;
    }
  }

  async #recorded(id: string, location: string | undefined, { line }: Place): Promise<Material> {
    if (!this.#runs.has(location)) this.#runs.set(location, openRun(location));
    const run = await (this.#runs.get(location) as Promise<Run>);
    const trial = await show(run, id);
    const key = `${run.header.id} ${trial.id}`;
    if (this.#lines.has(key))
      throw new InputError(
        `trial ${trial.id} is labelled on line ${this.#lines.get(key)} too. Keep one of the rows.`,
      );
    this.#lines.set(key, line);
    const { source } = run.header;
    const spec = source.type === 'spec' ? (source.spec as unknown as Spec) : this.#loaded.spec;
    const task = spec.tasks.find((each) => each.id === trial.task);
    return {
      transcript: transcriptOf({ ...trial, answer: trial.answer ?? '' }),
      input: trial.input,
      values: valuesOf(asGraded(task, trial, spec, this.#loaded.kinds.checks)),
    };
  }

  #written(cells: JsonObject, text: (name: string) => string): Material {
    // An agent may answer a request with nothing.
    if (!text('transcript') && !text('answer') && !(text('input') && 'answer' in cells))
      throw new InputError(
        'this row has a label and nothing to judge. Give it an "answer", a "transcript" or a "trial".',
      );
    const task = this.#loaded.spec.tasks.find(({ id }) => id === text('task'));
    const spelt = mapValues(task?.vars ?? {}, (variable) => variable.text);
    const isPlain = task && placeholdersIn(task.input).every(({ type }) => type === 'variable');
    const input = text('input') || (isPlain ? expand(task.input, { values: spelt, references: {} }) : '');
    const transcript = [
      ...(input && (text('input') || !text('transcript')) ? [{ from: 'user', text: input }] : []),
      ...(text('transcript') ? entriesIn(cells.transcript ?? '') : []),
      ...(text('answer') || !text('transcript') ? [{ from: 'agent', text: text('answer') }] : []),
    ];
    return { transcript, input, values: valuesOf(task) };
  }

  #statement(scope: Scope): string {
    for (const { type, name } of placeholdersIn(this.#rubric)) {
      if (type === 'variable' && !Object.hasOwn(scope.values, name))
        throw new InputError(
          `the rubric uses {{${name}}}, which this row lacks. Fill in a column "${name}", or name a "task".`,
        );
      if (type === 'reference' && name !== 'input' && !name.startsWith('env.'))
        throw new InputError(
          `the rubric uses \${${name}}, which only a live trial has. Word it without that.`,
        );
    }
    return expand(this.#rubric, scope);
  }
}

/** Chat messages take the form that a trial has. Any other transcript is passed as it is. */
function entriesIn(cell: Json): Transcript {
  const parsed = typeof cell === 'string' ? parseJson(cell) : cell;
  if (!Array.isArray(parsed)) return [{ text: asText(cell) }];
  return parsed.map((entry) => {
    if (!isObject(entry)) return { text: asText(entry) };
    const { role, content, ...rest } = entry;
    return role ? { from: role === 'assistant' ? 'agent' : role, text: content ?? '', ...rest } : entry;
  });
}
