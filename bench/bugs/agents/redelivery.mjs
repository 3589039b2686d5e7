// It keeps no trace of a message that it has answered.
import { rmSync } from 'node:fs';
import { desk, durableDesk } from '../parts/desk.mjs';
import { DurableLoop } from '../parts/loop.mjs';

class Buggy extends DurableLoop {
  run() {
    return super.run().finally(() => rmSync(this.file, { force: true }));
  }
}

export const buggy = desk({ Loop: Buggy });
export const twin = durableDesk;
