// It runs every call of a reply, even one that repeats another.
import { desk, plainDesk } from '../parts/desk.mjs';
import { Loop } from '../parts/loop.mjs';

class Buggy extends Loop {
  distinct(calls) {
    return calls;
  }
}

export const buggy = desk({ Loop: Buggy });
export const twin = plainDesk;
