import type { AuditedRun } from '../../analysis/audits/audit.ts';
import { advisories } from '../../analysis/audits/index.ts';
import { withDoubts } from '../../analysis/gate/doubts.ts';
import { groupBy } from '../../analysis/measure/grouping.ts';
import type { ReportedDiagnostic } from '../../core/diagnostic.ts';
import { count } from '../../core/text.ts';
import type { Trial } from '../../core/trial.ts';

/** How many diagnostics of one code are shown. A spec with a thousand tasks may raise one for each. */
const MOST_SHOWN = 5;
const MOST_TRIAL_WARNINGS = 10;

/** The gate's diagnostics, those that only warn, and one for each entry of `accept` that matched nothing. */
export function allDiagnostics(run: AuditedRun, ofGate: readonly ReportedDiagnostic[]): ReportedDiagnostic[] {
  const advice = advisories.flatMap((audit) => audit(run));
  const all = [...ofGate, ...withDoubts([], advice, run.design).diagnostics];
  const unused = (run.design.accept ?? [])
    .filter((entry) => !all.some(({ code, subject }) => code === entry.code && subject === entry.subject))
    .map(
      ({ code, subject }): ReportedDiagnostic => ({
        code: 'unused-accept',
        subject,
        message: `The spec accepts ${code} for "${subject}", which this run did not raise.`,
        next: 'Check its subject, or remove it from "accept".',
        rules: [],
        accepted: false,
      }),
    );
  return [...all, ...unused];
}

/** The diagnostics that are not accepted, as sentences. Those that put a rule in doubt come first, and say how to accept them. */
export function warningsFrom(diagnostics: readonly ReportedDiagnostic[]): string[] {
  const standing = diagnostics
    .filter(({ accepted }) => !accepted)
    .sort((a, b) => Number(b.rules.length > 0) - Number(a.rules.length > 0));
  return shown(standing, ({ code, subject, agent, message, next, rules }) =>
    [
      agent === undefined ? message : `${agent}: ${message}`,
      next,
      rules.length > 0 &&
        `If this is as you mean it, add { code: ${code}, subject: ${JSON.stringify(subject)} } to "accept".`,
    ]
      .filter(Boolean)
      .join(' '),
  );
}

/** The diagnostics that the spec accepts, as sentences. */
export function acceptedIn(diagnostics: readonly ReportedDiagnostic[]): string[] {
  const accepted = diagnostics.filter(({ accepted }) => accepted);
  return shown(
    accepted,
    ({ code, subject, reason }) =>
      `The spec accepts ${code} for "${subject}"${reason ? ` (${reason})` : ''}.`,
  );
}

function shown(
  diagnostics: readonly ReportedDiagnostic[],
  say: (diagnostic: ReportedDiagnostic) => string,
): string[] {
  return [...groupBy(diagnostics, ({ code }) => code)].flatMap(([code, alike]) => {
    const lines = [...new Set(alike.map(say))];
    const hidden = lines.length - MOST_SHOWN;
    return hidden > 1
      ? [...lines.slice(0, MOST_SHOWN), `"--format json" lists ${count(hidden, `more ${code} diagnostic`)}.`]
      : lines;
  });
}

/** Each warning that trials hold, once, the commonest first. */
export function trialWarnings(trials: readonly Trial[]): string[] {
  const held = trials
    .filter(({ warnings }) => warnings)
    .flatMap(({ id, warnings }) => warnings?.map((text) => ({ id, text })) ?? []);
  const lines = [...groupBy(held, ({ text }) => text)]
    .sort(([, a], [, b]) => b.length - a.length)
    .map(([text, own]) => `In ${count(own.length, 'trial')}, such as ${own[0]?.id}: ${text}`);
  const hidden = lines.length - MOST_TRIAL_WARNINGS;
  return hidden > 0
    ? [
        ...lines.slice(0, MOST_TRIAL_WARNINGS),
        `${count(hidden, 'more warning')} can be read in "seatrial trials --format json".`,
      ]
    : lines;
}
