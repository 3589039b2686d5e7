import { count } from '../../core/text.ts';
import { countTrials } from '../measure/cells.ts';
import type { Audit } from './audit.ts';

/** Only a trial's last attempt counts, so a rate may look better than the first attempts did. */
export const earlierAttempts: Audit = ({ trials }) => {
  const { earlierAttempts: attempts } = countTrials([{ tasks: [], trials }]);
  if (!attempts) return [];
  const repeated = trials.filter(({ attempt }) => attempt > 1).length;
  return [
    {
      code: 'earlier-attempts',
      subject: 'trials',
      message: `The figures leave out ${count(attempts, 'earlier attempt')} at ${count(repeated, 'trial')}, which errored and ran again.`,
      next: 'If the agent caused those errors, the rates are too high.',
      doubts: [],
    },
  ];
};
