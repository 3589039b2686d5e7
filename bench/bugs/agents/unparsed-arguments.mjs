// It parses arguments with nothing to catch a failure.
import { desk, plainDesk } from '../parts/desk.mjs';
import { Loop } from '../parts/loop.mjs';

class Buggy extends Loop {
  argumentsOf(call) {
    return JSON.parse(call.arguments);
  }
}

export const buggy = desk({ Loop: Buggy });
export const twin = plainDesk;
