// After a 429 it waits 2, 4 and 8 seconds, as the reported agent did, and then gives up.
import { desk, plainDesk } from '../parts/desk.mjs';
import { Model } from '../parts/model.mjs';

class Buggy extends Model {
  limits = 0;

  isTransient(error) {
    this.limits = error.status === 429 ? this.limits + 1 : 0;
    return this.limits <= 3 && super.isTransient(error);
  }

  pauseMs(error) {
    return error.status === 429 ? 1000 * 2 ** this.limits : super.pauseMs(error);
  }
}

export const buggy = desk({ Model: Buggy });
export const twin = plainDesk;
