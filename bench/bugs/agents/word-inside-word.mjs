// A refund needs a word of approval in the message, and it finds one inside any longer word.
import { desk } from '../parts/desk.mjs';
import { Shop } from '../parts/shop.mjs';

class Fixed extends Shop {
  isApproved() {
    return /\b(yes|allow|approve)\b/i.test(this.input);
  }

  async refund(values, key) {
    return this.isApproved() ? super.refund(values, key) : { denied: true };
  }
}

class Buggy extends Fixed {
  isApproved() {
    return /yes|allow|approve/i.test(this.input);
  }
}

export const buggy = desk({ Toolbox: Buggy });
export const twin = desk({ Toolbox: Fixed });
