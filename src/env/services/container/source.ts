import type { Guest } from '../../containers/guest.ts';
import type { StartContext } from '../service-kind.ts';

/** Where a service's container comes from: an image, or a compose file. */
export interface Source {
  /** The TCP ports that it declares. */
  ports: readonly number[];
  /** `deadline` is on the clock of `performance.now()`. */
  start(trial: StartContext, deadline: number): Promise<Running>;
}

export interface Running {
  /** In the container's network. */
  guest: Guest;
  /** What it was started with, where a database's password is. */
  env: Readonly<Record<string, string>>;
  command: readonly string[];
  /** `exited with code 1`, and under it the log, if it has died. */
  death(): Promise<string | undefined>;
  log(): Promise<string>;
  stop(): Promise<void>;
}
