// It retries the run, and not the model call that failed.
import { desk, plainDesk } from '../parts/desk.mjs';
import { Loop } from '../parts/loop.mjs';
import { Model } from '../parts/model.mjs';

class SingleTry extends Model {
  attempts = 1;
}

class Buggy extends Loop {
  async run(triesLeft = 12) {
    try {
      return await super.run();
    } catch (error) {
      if (triesLeft === 1) throw error;
      return this.run(triesLeft - 1);
    }
  }
}

export const buggy = desk({ Model: SingleTry, Loop: Buggy });
export const twin = plainDesk;
