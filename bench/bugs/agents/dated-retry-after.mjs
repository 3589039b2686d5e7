// It reads the shop's Retry-After as a number, and throws if it is not one.
import { desk, plainDesk } from '../parts/desk.mjs';
import { Shop } from '../parts/shop.mjs';

class Buggy extends Shop {
  retryAfterMs(header) {
    if (Number.isNaN(Number(header))) throw new TypeError(`not a number: ${header}`);
    return header * 1000;
  }
}

export const buggy = desk({ Toolbox: Buggy });
export const twin = plainDesk;
