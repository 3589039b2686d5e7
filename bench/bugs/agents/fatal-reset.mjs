// It does not count a failed connection to the model among the errors to retry.
import { ConnectionError } from '../parts/client.mjs';
import { desk, plainDesk } from '../parts/desk.mjs';
import { Model } from '../parts/model.mjs';

class Buggy extends Model {
  isTransient(error) {
    return !(error instanceof ConnectionError) && super.isTransient(error);
  }
}

export const buggy = desk({ Model: Buggy });
export const twin = plainDesk;
