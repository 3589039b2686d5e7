import { version } from '../../../core/package.ts';
import type { Run } from '../../../core/run.ts';
import type { Step } from '../../../core/step.ts';
import type { Trial } from '../../../core/trial.ts';
import { keyValues, spansOf } from './trial-spans.ts';

export interface OtlpOptions {
  /** A request of its own for each trial, one a line, in place of one request for all. */
  lines?: boolean;
}

/**
 * Runs as OTLP JSON, a piece at a time. Each trial is one trace.
 *
 * @example
 * await pipeline(exportOtlp([await openRun()]), createWriteStream('traces.json'));
 */
export async function* exportOtlp(
  runs: readonly Run[],
  { lines = false }: OtlpOptions = {},
): AsyncGenerator<string> {
  const [open, close] = ['{"resourceSpans":[', ']}\n'];
  let separator = '';
  if (!lines) yield open;
  for (const run of runs) {
    const resource = { attributes: keyValues({ 'service.name': run.header.name }) };
    let first = true;
    for await (const { trial, steps } of withSteps(run)) {
      const spans = spansOf(run.header, trial, steps, first);
      const text = JSON.stringify({
        resource,
        scopeSpans: [{ scope: { name: 'seatrial', version }, spans }],
      });
      yield lines ? open + text + close : separator + text;
      [separator, first] = [',', false];
    }
  }
  if (!lines) yield close;
}

async function* withSteps(run: Run): AsyncGenerator<{ trial: Trial; steps: Step[] }> {
  if (run.inOnePass) yield* run.inOnePass();
  else for (const trial of run.trials) yield { trial, steps: await run.steps(trial) };
}
