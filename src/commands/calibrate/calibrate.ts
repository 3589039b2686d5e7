import { basename } from 'node:path';
import { accuracyOf, type Calibrated, calibrationOf } from '../../analysis/measure/judge-accuracy.ts';
import { HarnessError, InputError, suggest } from '../../core/errors.ts';
import type { Judge } from '../../core/judge.ts';
import { ModelError } from '../../core/own-model.ts';
import { seededRandom } from '../../core/random.ts';
import { FORMAT } from '../../core/run.ts';
import { count, listed } from '../../core/text.ts';
import { askJudge, UnreadableVerdict } from '../../grade/checks/judge.ts';
import { writeWhole } from '../../record/layout.ts';
import { type CalibrationEntry, calibrationFile, readCalibrations } from '../../spec/calibrations.ts';
import { judgeUses } from '../../spec/judges.ts';
import { loadSpec } from '../../spec/load.ts';
import type { SpecInput } from '../../spec/schema.ts';
import type { LoadedSpec } from '../../spec/spec.ts';
import { inParallel, ownModel, requireCounts } from '../own-model.ts';
import { casesIn } from './cases.ts';

export interface CalibrateOptions {
  /** Default: the spec in this folder. */
  spec?: string | SpecInput;
  /** For a spec given as an object: the folder that its paths start from. */
  dir?: string;
  /** The judge check's name, or a part of its rubric, where the spec has several. */
  check?: string;
  /** The run whose trials the rows name. Default: that of the row's `run` column, or the latest. */
  run?: string;
  /** How often each row is asked. Default: 3. */
  repeats?: number;
  /** Default: the spec's. */
  concurrency?: number;
  onProgress?(asked: number, of: number): void;
  signal?: AbortSignal;
}

/**
 * Scores a judge against a labelled file, and keeps the result beside the spec for reports and gates to use.
 *
 * @example
 * const { sensitivity, specificity } = await calibrate('labels.csv');
 */
export async function calibrate(labels: string, options: CalibrateOptions = {}): Promise<Calibrated> {
  const { repeats = 3, signal = new AbortController().signal } = options;
  const loaded = await loadSpec(options.spec, options.dir, { keyless: true });
  const { concurrency = loaded.spec.concurrency } = options;
  requireCounts({ repeats, concurrency });
  const judge = chosen(loaded, options.check);
  const { cases, unlabelled, warnings } = await casesIn(labels, loaded, judge.rubric, options.run);
  const { model, redact, usage } = await ownModel(
    loaded,
    'judge',
    'The calibration is as it was. Raise "budget", or lower --repeats.',
  );

  const rows = cases.map((each, index) => ({ ...each, index, verdicts: [] as boolean[], reason: '' }));
  const questions = rows.flatMap((row) => Array.from({ length: repeats }, (_, repeat) => ({ row, repeat })));
  const problems: string[] = [];
  let asked = 0;
  await inParallel(questions, concurrency, async ({ row, repeat }) => {
    const asking = { random: seededRandom('calibrate', row.index, repeat), signal };
    try {
      const { holds, reason } = await askJudge(model, redact(row.statement), redact(row.transcript), asking);
      row.verdicts.push(holds);
      if (holds !== row.label) row.reason ||= redact(reason);
    } catch (error) {
      if (!(error instanceof UnreadableVerdict || error instanceof ModelError)) throw error;
      // With no verdict at all after the first few, the rest would go the same way.
      const isHopeless = problems.push(redact(error.message)) > Math.max(asked, 10);
      if (isHopeless || (error instanceof ModelError && error.fatal))
        throw new HarnessError(redact(error.message));
    }
    options.onProgress?.(++asked, questions.length);
  });

  const calibration = calibrationOf(rows, repeats);
  const { positives, negatives } = calibration;
  if (positives.rows === 0 || negatives.rows === 0)
    throw new HarnessError(
      `the judge gave no verdict on the rows of one label, so nothing was kept: ${problems[0]}`,
    );
  const { name, rubric, fingerprint } = judge;
  const entry = { name, rubric, model: judge.model, labels: basename(labels), fingerprint, calibration };
  const lost = `Left out ${count(problems.length, 'reply', 'replies')} of ${questions.length} with no verdict, as a run would: ${problems[0]}`;
  return {
    format: FORMAT,
    name,
    rubric,
    model: judge.model,
    file: await keep(entry, loaded),
    ...accuracyOf(calibration),
    positives: positives.rows,
    negatives: negatives.rows,
    repeats,
    disagreements: rows
      .filter(({ label, verdicts }) => verdicts.includes(!label))
      .map(({ place, label, verdicts, reason }) => ({ line: place.line ?? null, label, verdicts, reason })),
    unlabelled,
    unreadable: problems.length,
    usage: usage(),
    warnings: [
      ...(loaded.spec.models?.judge?.script ? ['The judge model is a script, not a language model.'] : []),
      ...warnings,
      ...(problems.length > 0 ? [lost] : []),
    ],
  };
}

function chosen({ judges = [], spec, placeOf }: LoadedSpec, wanted: string | undefined): Judge {
  if (judges.length === 0)
    throw new InputError(
      'the spec has no judge to calibrate. Add a check such as: { judge: The agent apologised }',
      placeOf([]),
    );
  const named = judgeUses(spec).filter(({ name }) => name === wanted);
  const [judge, another] = judges.filter(({ rubric }) =>
    named.length > 0 ? named.some((use) => use.rubric === rubric) : rubric.includes(wanted ?? ''),
  );
  const names = judges.map(({ name }) => name);
  if (!judge)
    throw new InputError(`the spec has no judge check "${wanted}". ${suggest(wanted ?? '', names)}`);
  if (!another) return judge;
  throw new InputError(
    `the labels could be for ${listed(names.slice(0, 10), 'or')}. Say which with --check, by its name or some words that only its rubric has.`,
  );
}

/**
 * Replaces the judge's entry. An entry whose rubric is not in the spec is dropped once no judge could be a rewording of
 * it.
 */
async function keep(entry: CalibrationEntry, loaded: LoadedSpec): Promise<string> {
  const file = calibrationFile(loaded);
  const all = [...(await readCalibrations(file)).filter(({ rubric }) => rubric !== entry.rubric), entry];
  const rubrics = (loaded.judges ?? []).map(({ rubric }) => rubric);
  const isWhole = rubrics.every((rubric) => all.some((other) => other.rubric === rubric));
  const judges = all
    .filter(({ rubric, name }) => rubrics.includes(rubric) || !(isWhole || name === entry.name))
    .sort((a, b) => rubrics.indexOf(a.rubric) - rubrics.indexOf(b.rubric));
  writeWhole(file, `${JSON.stringify({ format: 1, judges }, null, 2)}\n`);
  return file;
}
