import type { JsonObject } from '../../core/json.ts';
import type { PlaceOf } from './located.ts';

/** One task from a file, in the shape of an inline task and not yet validated. */
export interface TaskRow {
  task: JsonObject;
  placeOf: PlaceOf;
}
