/** A check that was left out of a collected trace. */
export interface Omission {
  name: string;
  reason: string;
}

export function warningOf({ name, reason }: Omission): string {
  return `The check "${name}" was left out: ${reason}.`;
}

/** All that a reader should be warned of in one trial. */
export function warningsOf({
  warnings = [],
  omitted = [],
}: {
  warnings?: string[];
  omitted?: Omission[];
}): string[] {
  return [...warnings, ...omitted.map(warningOf)];
}

/** Only on a trial that another tool recorded. */
export interface TrialImported {
  /** Partial credit, where the source gives a number. It makes no pass by itself. */
  score?: number;
  /** On a collected trace: the checks that it was graded without. */
  omitted?: Omission[];
}
