import type { Diagnostic } from '../../core/diagnostic.ts';
import type { Audit } from './audit.ts';

/** The diagnostics that trials raised, merged into one for each code, subject and agent. */
export const raisedInTrials: Audit = ({ design, trials }) => {
  const found = new Map<string, Diagnostic>();
  const claims = new Set<string>();
  for (const { agent, diagnostics = [] } of trials) {
    for (const diagnostic of diagnostics) {
      const key = JSON.stringify([diagnostic.code, diagnostic.subject, agent]);
      const merged = found.get(key) ?? {
        ...diagnostic,
        ...(design.agents.length > 1 && { agent }),
        doubts: [],
      };
      found.set(key, merged);
      for (const claim of diagnostic.doubts) {
        const claimKey = key + JSON.stringify(claim);
        if (!claims.has(claimKey)) merged.doubts.push(claim);
        claims.add(claimKey);
      }
    }
  }
  return [...found.values()];
};
