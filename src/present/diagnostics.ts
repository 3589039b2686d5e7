import type { AuditedRun } from '../analysis/audits/audit.ts';
import { advisories } from '../analysis/audits/index.ts';
import { withDoubts } from '../analysis/gate/doubts.ts';
import { groupBy } from '../analysis/measure/grouping.ts';
import type { ReportedDiagnostic } from '../core/diagnostic.ts';
import { count } from '../core/text.ts';

/** Of one code. A spec with a thousand tasks may raise one for each. */
const MOST_SHOWN = 5;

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

/** The diagnostics that stand, as sentences. Those that put a rule in doubt come first, and say how to accept them. */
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
