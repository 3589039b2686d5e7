// A name that it does not know ends the run.
import { desk, plainDesk } from '../parts/desk.mjs';
import { Loop } from '../parts/loop.mjs';

class Buggy extends Loop {
  toolFor(call) {
    const tool = super.toolFor(call);
    if (!tool) throw new Error(`there is no tool ${call.name}`);
    return tool;
  }
}

export const buggy = desk({ Loop: Buggy });
export const twin = plainDesk;
