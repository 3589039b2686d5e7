import type { Trial } from '../core/trial.ts';
import { Column, Overflow, RecordColumn } from './columns.ts';

/** A run's first summaries, up to about this many characters, stay the plain objects that they are. Most runs have no more. */
const plainLength = 8 * 2 ** 20;
/** Plain objects are quicker, so a run that is known to end within this many has only those. */
const plainRunLength = 32 * 2 ** 20;

/** Parts whose figures differ in nearly every trial, and take less room apart than together. */
const records = new Set(['resources', 'usage']);

/**
 * Holds the summaries of a run. Most of a summary repeats from trial to trial, so a large run is kept in columns, and a
 * trial is then only the number of its row. Its fields are still its own properties, so it can be read, spread, compared
 * and written as JSON like any other. Treat the trials that the table gives as read-only.
 *
 * `expectedLength` is that of all the summaries as text, where it is known.
 */
export function trialTable(expectedLength?: number): (trial: Trial) => Trial {
  const overflow = new Overflow();
  const fields = new Map<string, { column: Column | RecordColumn; property: PropertyDescriptor }>();
  let [length, rows] = [0, 0];

  // V8 keeps a getter in an object's hidden class, and not in the object, if all objects of that class have the same
  // one. So each table has a class of its own.
  class Row {
    readonly #row = rows++;

    constructor(trial: Trial) {
      for (const name in trial) {
        const { column, property } = fields.get(name) ?? Row.#field(name);
        column.set(this.#row, trial[name as keyof Trial]);
        Object.defineProperty(this, name, property);
      }
    }

    static #field(name: string) {
      const column = records.has(name) ? new RecordColumn(overflow) : new Column(overflow, name);
      function get(this: Row): unknown {
        return column.at(this.#row);
      }
      const field = { column, property: { get, enumerable: true } };
      fields.set(name, field);
      return field;
    }
  }

  return (trial) => {
    length +=
      800 + (trial.input?.length ?? 0) + (trial.answer?.length ?? 0) + 16 * (trial.actions?.length ?? 0);
    const isPlain = expectedLength === undefined ? length <= plainLength : expectedLength <= plainRunLength;
    return isPlain ? trial : (new Row(trial) as unknown as Trial);
  };
}

/** The last trial with each id, in the place of the first. A map of a million ids would take more room than their rows. */
export function latestOf(trials: readonly Trial[]): Trial[] {
  const hashes = new Int32Array(trials.length).map((_, at) => hashOf(trials[at]?.id ?? ''));
  const repeated = new Set(hashes.toSorted().filter((hash, at, sorted) => hash === sorted[at - 1]));
  const places = new Map<string, number>();
  const latest = trials.slice();
  let kept = 0;
  for (const [at, trial] of trials.entries()) {
    const id = repeated.has(hashes[at] ?? 0) ? trial.id : undefined;
    const place = (id === undefined ? undefined : places.get(id)) ?? kept++;
    if (id !== undefined) places.set(id, place);
    latest[place] = trial;
  }
  latest.length = kept;
  return latest;
}

/** FNV-1a. */
function hashOf(text: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return hash;
}
