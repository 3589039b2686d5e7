// It resumes without settling the calls that were under way.
import { desk, durableDesk } from '../parts/desk.mjs';
import { DurableLoop } from '../parts/loop.mjs';

class Buggy extends DurableLoop {
  unanswered() {
    return [];
  }
}

export const buggy = desk({ Loop: Buggy });
export const twin = durableDesk;
