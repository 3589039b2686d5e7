import type { Link, RedisAddress } from './link.ts';

/** An empty database, for one trial alone. */
export interface Lease {
  /** The trial's own user. */
  address: RedisAddress;
  /** A connection of ours to it, which the trial's user cannot close. */
  link: Link;
  /** True on a server that others use too. */
  shared: boolean;
  /** Told of the keys' names whenever they may have changed. */
  noteKeys?(names: readonly string[]): Promise<void>;
  /** How the server died, if it did. */
  death?(): string | undefined;
  release(): Promise<void>;
}

/** `dir` is a folder that the database may use. */
export type Host = (dir: string) => Promise<Lease>;

/** Everything but running the server. CONFIG SET, REPLICAOF and MIGRATE would reach files and hosts outside the trial. */
export const trialRights = ['~*', '+@all', '-@admin', '-migrate'];
