// It saves only when it has finished.
import { desk, durableDesk } from '../parts/desk.mjs';
import { DurableLoop } from '../parts/loop.mjs';

class Buggy extends DurableLoop {
  save() {
    if (this.isOver()) super.save();
  }
}

export const buggy = desk({ Loop: Buggy });
export const twin = durableDesk;
