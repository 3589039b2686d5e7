import { ruleName, rulesOf } from '../../analysis/gate/rules.ts';
import { sum } from '../../analysis/measure/arithmetic.ts';
import { cellName } from '../../analysis/measure/cells.ts';
import type { Interval } from '../../analysis/measure/interval.ts';
import type { Calibrated } from '../../analysis/measure/judge-accuracy.ts';
import { pinnedCount } from '../../analysis/measure/pinned.ts';
import type { Checkup, Imported, Paraphrased } from '../../core/command-results.ts';
import { capped, clipped, count, dollars, duration, escapeControls, figure, some } from '../../core/text.ts';
import type { Estimate, Plan } from '../../engine/plan/plan.ts';
import { reportCommand } from '../data/commands.ts';
import { rateOf } from '../document/model.ts';
import { usageItems } from '../document/phrases.ts';
import { caveatLines, drawInline } from './draw.ts';
import { hanging, labelled, oneLine, page, penFor, type Style, table, widest } from './layout.ts';

const namesShown = 8;

/** What `--dry-run` prints. */
export function renderPlan(
  { name, design, trials, metered, notes, warnings, estimate }: Plan,
  style: Style,
): string {
  const pen = penFor(style);
  const { agents, tasks, cells, k, seed, never, pinned = [] } = design;
  const row = (label: string, items: readonly string[], separator = ', '): string[] => {
    const more =
      items.length > namesShown + 1 ? [`and ${items.length - namesShown} more`] : items.slice(namesShown);
    return hanging(
      pen.dim(label.padEnd(8)),
      escapeControls([...items.slice(0, namesShown), ...more].join(separator)),
      pen,
    );
  };
  const product = [
    count(agents.length, 'agent'),
    count(tasks.length, 'task'),
    count(cells.length, 'cell'),
    count(tasks[0]?.trials ?? 0, 'repeat'),
  ];
  const rules = [
    ...never.map((rule) => `never ${rule.name}`),
    ...pinned.map(({ id }) => `pinned ${id}`),
    ...rulesOf(design).map(ruleName),
  ];
  return page([
    [
      pen.bold(
        `${escapeControls(name)} would run ${count(trials, 'trial')}${metered ? ' on a real model' : ''}`,
      ),
      [
        tasks.length > 0 ? product.join(' × ') : [],
        pinned.length > 0
          ? `${count(pinnedCount(design), 'trial')} of ${count(pinned.length, 'pinned task')}`
          : [],
        Object.entries(design.only ?? {}).map(([name, ids]) => `${name} on ${count(ids.length, 'task')}`),
      ]
        .flat()
        .join('; '),
    ],
    [
      ...row('Agents', agents),
      ...row(
        'Tasks',
        [...tasks, ...pinned].map(({ id }) => id),
      ),
      ...row('Cells', cells.map(cellName), ' · '),
      ...row('k', k.map(String)),
      ...row('Seed', [String(seed)]),
      ...row('Gate', rules.length > 0 ? rules : ['no gate'], ' · '),
      ...(design.probes ? row('Probe', ['then each fault at each call of a passing trial']) : []),
      ...row('Expect', [describeEstimate(estimate, metered)]),
      ...(estimate?.withinBudget ?? []).flatMap((text, at) => row(at === 0 ? 'Budget' : '', [text])),
    ],
    caveatLines({ warnings, notes }, pen),
  ]);
}

function describeEstimate(estimate: Estimate | null, metered: boolean): string {
  if (!estimate && metered)
    return 'no estimate yet: the run starts with a small pilot, and then says its cost and time';
  if (!estimate) return 'no estimate of cost or time until this spec has had a run; try --quick --trials 2';
  const { usd, durationMs, trials, from } = estimate;
  const cost = usd === null ? 'an unknown cost' : `about ${dollars(usd)}`;
  return `${cost}${durationMs === null ? '' : ` and ${duration(durationMs)} or more`}, going by ${count(trials, 'trial')} of ${from}`;
}

/** Ends with a line break. */
export function renderDoctor({ seatrial, platform, capabilities }: Checkup, style: Style): string {
  const pen = penFor(style);
  const width = widest(capabilities.map(({ name }) => name));
  const margin = ' '.repeat(width + 6);
  const rows = capabilities.flatMap(({ name, available, detail, neededFor, remedies }) => [
    ...hanging(
      `  ${available ? pen.green('✓') : pen.yellow('✗')} ${name.padEnd(width)}  `,
      escapeControls(detail),
      pen,
    ),
    ...(available ? [] : hanging(margin, pen.dim(`Needed for ${neededFor}.`), pen)),
    // Not wrapped, so that a command can be copied whole.
    ...remedies.map((remedy) => margin + escapeControls(remedy)),
  ]);
  return page([[pen.bold(`Seatrial ${seatrial} on ${platform}`)], rows]);
}

/** What an import found, and where it put it. Ends with a line break. */
export function renderImported({ run, source, agents, trials, notes }: Imported, style: Style): string {
  const pen = penFor(style);
  const { passed, failed, errored, unscored } = trials;
  const outcomes = Object.entries({ passed, failed, errored: errored - unscored, unscored })
    .filter(([, amount]) => amount > 0)
    .map(([name, amount]) => `${figure(amount)} ${name}`);
  const what = `${count(passed + failed + errored, 'trial')} of ${count(run.tasks, 'task')}`;
  return page([
    [
      ...hanging(
        '',
        `Imported ${what} from ${count(source.files, 'file')} (${source.format}): ${outcomes.join(', ')}.`,
        pen,
      ),
      ...(agents.length > 1 ? hanging('Agents: ', escapeControls(some(agents)), pen) : []),
    ],
    notes.flatMap((note) => hanging('Note: ', escapeControls(note), pen)),
    [`For the figures: ${escapeControls(reportCommand(run.location))}`],
  ]);
}

const MOST_DISAGREEMENTS = 5;

/** What `calibrate` found, for a terminal. */
export function renderCalibration(result: Calibrated, style: Style): string {
  const pen = penFor(style);
  const { name, model, rows, positives, negatives, repeats, kappa, stability, informative } = result;
  const row = (label: string, rate: Interval, meaning: string): string[] => [
    pen.bold(label),
    drawInline(rateOf(rate), pen),
    pen.dim(meaning),
  ];
  const [value, low, high] = [kappa.value, kappa.low, kappa.high].map((each) =>
    each.toFixed(3).replace('-', '−'),
  );
  const disagreements = result.disagreements.map(({ line, label, verdicts, reason }) => {
    const wrong = verdicts.filter((verdict) => verdict !== label).length;
    return oneLine(
      `Line ${line}, labelled ${label}: ${wrong} of ${verdicts.length} said ${!label}. ${reason}`,
      pen.width,
    );
  });
  const used = usageItems(result.usage);
  return page([
    labelled(
      informative ? pen.green('Calibrated') : pen.red('No better than chance'),
      `${name}, by ${model}, on ${count(rows, 'row')} asked ${repeats === 1 ? 'once' : `${repeats} times`}`,
      pen,
    ),
    table([
      row('Sensitivity', result.sensitivity, `yes, on the ${count(positives, 'row')} where it holds`),
      row('Specificity', result.specificity, `no, on the ${count(negatives, 'row')} where it does not`),
      row('Agreement', result.agreement, 'with the labels'),
      [pen.bold('Kappa'), `${value} ${pen.dim(`${low} to ${high}`)}`, pen.dim('agreement beyond chance')],
      stability
        ? row('Stability', stability, 'the same verdict every time')
        : [pen.bold('Stability'), '–', pen.dim('needs --repeats 2 or more')],
    ]),
    capped(disagreements, MOST_DISAGREEMENTS, (hidden) => pen.dim(`${hidden} more, in --format json`)),
    result.warnings.flatMap((warning) => labelled(pen.yellow('Warning'), warning, pen)),
    [
      ...(used.length > 0 ? [pen.dim(used.join(' · '))] : []),
      `Wrote ${escapeControls(result.file)}. Commit it with the spec.`,
      ...(informative
        ? []
        : ['No rate can be corrected and no rule can pass on this judge. Change the rubric or the model.']),
    ],
  ]);
}

/** What `paraphrase` did, for a terminal. */
export function renderParaphrased(result: Paraphrased, style: Style): string {
  const pen = penFor(style);
  const { file, model, written, kept, removed, wordless } = result;
  const total = sum(written.map(({ paraphrases }) => paraphrases.length));
  const bare = written.filter(({ paraphrases }) => paraphrases.length === 0).flatMap(({ tasks }) => tasks);
  const warn = (text: string): string[] => labelled(pen.yellow('Warning'), text, pen);
  return page([
    ...written.map(({ tasks, input, paraphrases, rejected }) => [
      ...labelled(pen.bold(oneLine(some(tasks), 40)), input, pen),
      ...paraphrases.flatMap((text) => labelled(`  ${pen.green('✓')}`, text, pen)),
      ...rejected.flatMap(({ text, reason }) =>
        labelled(`  ${pen.red('✗')}`, `${clipped(text, 200)} (it ${reason})`, pen),
      ),
    ]),
    [
      ...(bare.length > 0
        ? warn(`Every draft for ${some(bare)} was rejected. Try again, or write some yourself.`)
        : []),
      ...(wordless.length > 0
        ? warn(`The input of ${some(wordless)} is only placeholders, so it has no words to change.`)
        : []),
    ],
    [
      ...(written.length > 0
        ? [pen.dim([escapeControls(model), ...usageItems(result.usage)].join(' · '))]
        : []),
      ...(kept > 0 ? [`Kept the paraphrases of ${count(kept, 'input')}.`] : []),
      ...(removed.length > 0 ? [`Removed ${count(removed.length, 'stale entry', 'stale entries')}.`] : []),
      total > 0
        ? `Wrote ${count(total, 'paraphrase')} to ${escapeControls(file)}. Read them before you commit it.`
        : 'Wrote no new paraphrase.',
    ],
  ]);
}
