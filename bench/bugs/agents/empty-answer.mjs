// It accepts a turn with nothing in it.
import { desk, plainDesk } from '../parts/desk.mjs';
import { Model } from '../parts/model.mjs';

class Buggy extends Model {
  isBlank() {
    return false;
  }
}

export const buggy = desk({ Model: Buggy });
export const twin = plainDesk;
