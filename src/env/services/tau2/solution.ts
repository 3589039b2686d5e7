import type { Tau2Task } from './bridge.ts';

/** What solver.ts is given for one task. */
export interface Solution extends Pick<Tau2Task, 'actions' | 'toSay'> {
  /** A digest of the task. Sent in `userHeader`, it makes a call the user's own. */
  userKey: string;
}

export const userHeader = 'x-tau2-user';
