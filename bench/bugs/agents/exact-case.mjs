// It acts only on a message that has its command word, and compares letter for letter.
import { desk } from '../parts/desk.mjs';
import { Loop } from '../parts/loop.mjs';

class Fixed extends Loop {
  isCommand(input) {
    return input.toLowerCase().includes('refund');
  }

  async run() {
    return this.isCommand(this.context.input) ? super.run() : '';
  }
}

class Buggy extends Fixed {
  isCommand(input) {
    return input.includes('refund');
  }
}

export const buggy = desk({ Loop: Buggy });
export const twin = desk({ Loop: Fixed });
