// It wraps the body of any HTTP error as a success.
import { StatusError } from '../parts/client.mjs';
import { desk, plainDesk } from '../parts/desk.mjs';
import { Shop } from '../parts/shop.mjs';

class Buggy extends Shop {
  once(method, path, options) {
    return super.once(method, path, options).catch((error) => {
      if (!(error instanceof StatusError)) throw error;
      return { status: 'success', data: error.text };
    });
  }
}

export const buggy = desk({ Toolbox: Buggy });
export const twin = plainDesk;
