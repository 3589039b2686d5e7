// It locks its history while it runs, and never asks whether the holder of a lock is alive.
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { desk } from '../parts/desk.mjs';
import { DurableLoop } from '../parts/loop.mjs';

class Fixed extends DurableLoop {
  isHeld(pid) {
    try {
      return pid !== process.pid && process.kill(pid, 0);
    } catch {
      return false;
    }
  }

  async run() {
    const lock = `${this.file}.lock`;
    if (existsSync(lock) && this.isHeld(Number(readFileSync(lock, 'utf8'))))
      throw new Error('the history is locked');
    writeFileSync(lock, String(process.pid));
    return super.run().finally(() => rmSync(lock));
  }
}

class Buggy extends Fixed {
  isHeld() {
    return true;
  }
}

export const buggy = desk({ Loop: Buggy });
export const twin = desk({ Loop: Fixed });
