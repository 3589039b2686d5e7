/** Something that a check looks for, with its variables filled in, and that would let the check pass by being mistyped. */
export interface Sought {
  /** `json` is the need to find an object or a list there at all. `text` is what `contains` or `matches` searches for, and `target` what `wrote` names. */
  type:
    | 'call'
    | 'argument'
    | 'field'
    | 'value'
    | 'text'
    | 'json'
    | 'path'
    | 'file'
    | 'key'
    | 'object'
    | 'table'
    | 'target';
  name: string;
  /** Whether the trial had it, or had it on offer. */
  known: boolean;
  /** If not: something that the trial did have, and that it may be a slip for. */
  near?: string;
}
