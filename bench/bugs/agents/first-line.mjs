// It takes the prompt out of a message with a pattern that stops at a line's end.
import { desk, plainDesk } from '../parts/desk.mjs';
import { Loop } from '../parts/loop.mjs';

class Buggy extends Loop {
  opening(input) {
    return super.opening(/.*/.exec(input)[0]);
  }
}

export const buggy = desk({ Loop: Buggy });
export const twin = plainDesk;
