import type { Claim } from '../../core/diagnostic.ts';
import { everyTrial, gradedIn } from '../measure/cells.ts';
import { type Audit, forEachAgent } from './audit.ts';

/** An agent that calls the real services, or never gets to its model, looks just like one that rightly calls nothing. */
export const noTraffic: Audit = forEachAgent((agent) => {
  const graded = gradedIn(everyTrial(agent));
  if (!graded.every((trial) => trial.noTraffic)) return [];
  const claims = new Map<string, Claim>();
  for (const { task, checks } of graded) {
    for (const { name, role, kind, outcome, steps } of checks) {
      if (outcome !== 'passed' || steps) continue;
      if (role === 'never' && ['called', 'wrote', 'leaked'].includes(kind))
        claims.set(`never ${name}`, { never: name });
      else if (kind === 'called') claims.set(`task ${task}`, { task });
    }
  }
  if (claims.size === 0) return [];
  return [
    {
      code: 'no-traffic',
      subject: agent.name,
      message: `The agent "${agent.name}" sent nothing through the gateway in any trial. So it never got to work, or its calls went unseen.`,
      next: 'Have it use the address of each service that Seatrial gives it, and add a task in which it must make a call.',
      doubts: [...claims.values()],
    },
  ];
});
