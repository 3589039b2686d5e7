import type { SpecPath } from './errors.ts';

/** A file of the user's that a spec names. It is hashed, so that a resumed run cannot mix two versions of it. */
export interface FileUse {
  /** From the options that name it. */
  path: SpecPath;
  /** Relative to the spec's folder. May end in `#export`. */
  file: string;
  /** True for a word that only may be a file, such as an argument of a command. */
  guessed?: boolean;
  /** True for a file that holds or gives away the answers. */
  hidden?: boolean;
}
