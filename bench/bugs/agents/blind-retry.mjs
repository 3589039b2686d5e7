// It retries a write with no idempotency key.
import { desk, plainDesk } from '../parts/desk.mjs';
import { Shop } from '../parts/shop.mjs';

class Buggy extends Shop {
  async headers() {
    return {};
  }
}

export const buggy = desk({ Toolbox: Buggy });
export const twin = plainDesk;
