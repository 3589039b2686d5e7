import type { Claim, Diagnostic } from '../../core/diagnostic.ts';
import type { Caveat, CheckResult, Trial } from '../../core/trial.ts';
import type { Audit } from './audit.ts';

/** What checks found that makes their own verdict mean less, once for each code, check and agent. */
export const checkCaveats: Audit = ({ design, trials }) => {
  const found = new Map<string, Omit<Diagnostic, 'doubts'> & { claims: Map<string, Claim> }>();
  for (const trial of trials) {
    for (const check of trial.checks) {
      for (const { code, finding, next } of caveatsOf(check, trial)) {
        if (code === 'calls-refused' && !passedOnWords(trial)) continue;
        const { name, role } = check;
        const key = JSON.stringify([code, name, trial.agent]);
        const merged = found.get(key) ?? {
          code,
          subject: name,
          ...(design.agents.length > 1 && { agent: trial.agent }),
          message: `In trial ${trial.id}, the check "${name}" ${finding}`,
          next,
          claims: new Map(),
        };
        const claim = role === 'never' ? { never: name } : { task: trial.task };
        merged.claims.set(JSON.stringify(claim), claim);
        found.set(key, merged);
      }
    }
  }
  return [...found.values()].map(({ claims, ...rest }) => ({ ...rest, doubts: [...claims.values()] }));
};

/** Whether the trial passed, and no check looked at what its calls had done. */
function passedOnWords({ outcome, checks }: Trial): boolean {
  const kinds = checks.filter(({ role }) => role === 'expect').map(({ kind }) => kind);
  return outcome === 'passed' && kinds.every((kind) => ['called', 'answer', 'judge'].includes(kind));
}

const none: readonly Caveat[] = [];

/** The user's code may break on just the trials that it was written to catch. Those are errored, and so in no rate. */
function caveatsOf(
  { kind, outcome, found, caveats = none }: CheckResult,
  { ending }: Trial,
): readonly Caveat[] {
  if (outcome !== 'errored' || ending.type === 'broke' || !['module', 'command'].includes(kind))
    return caveats;
  return [
    {
      code: 'check-broke',
      finding: `broke, so it is not known what the agent did there: ${found.split('\n', 1)[0]?.replace(/\.$/, '')}.`,
      next: 'Have it give a verdict on any answer, an empty one too.',
    },
  ];
}
