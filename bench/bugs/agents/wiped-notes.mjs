// It adds to the notes by reading and saving them, and takes a failed read for no notes.
import { desk, plainDesk } from '../parts/desk.mjs';
import { Shop } from '../parts/shop.mjs';

class Buggy extends Shop {
  notes() {
    return this.once('GET', '/notes').catch(() => ({ lines: [] }));
  }
}

export const buggy = desk({ Toolbox: Buggy });
export const twin = plainDesk;
