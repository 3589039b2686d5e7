import { isRequestPattern } from '../../core/call-pattern.ts';
import type { Claim } from '../../core/diagnostic.ts';
import { listed } from '../../core/text.ts';
import type { CheckResult } from '../../core/trial.ts';
import { everyTrial, gradedIn } from '../measure/cells.ts';
import { type Audit, forEachAgent } from './audit.ts';

/** An agent that calls the real services, or never gets to its model, looks just like one that rightly calls nothing. */
export const noTraffic: Audit = forEachAgent((agent) => {
  const graded = gradedIn(everyTrial(agent));
  const inEveryTrial = (part: 'services' | 'checks'): string[] =>
    (graded[0]?.unreached?.[part] ?? []).filter((each) =>
      graded.every(({ unreached }) => unreached?.[part].includes(each)),
    );
  const [services, blind] = [inEveryTrial('services'), inEveryTrial('checks')];
  if (services.length === 0) return [];
  const claims = new Map<string, Claim>();
  for (const { task, checks } of graded) {
    for (const check of checks) {
      const { name, role, kind, outcome, steps } = check;
      if (outcome !== 'passed' || steps || !blind.includes(subjectOf(check))) continue;
      if (role === 'never') claims.set(`never ${name}`, { never: name });
      else if (kind === 'called') claims.set(`task ${task}`, { task });
    }
  }
  if (claims.size === 0) return [];
  return [
    {
      code: 'no-traffic',
      subject: agent.name,
      message: `No call or write of the agent "${agent.name}" reached ${listed(
        services.map((name) => `"${name}"`),
        'or',
      )} in any trial. So it never got to work, or its work went unseen.`,
      next: 'Have it use the address or path of each service that Seatrial gives it, and add a task in which it must use them.',
      doubts: [...claims.values()],
    },
  ];
});

function subjectOf({ kind, call = '' }: CheckResult): string {
  if (kind !== 'called') return kind;
  return isRequestPattern(call) ? 'route' : 'tool';
}
