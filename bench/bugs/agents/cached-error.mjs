// It leaves retries of a look-up to the model, and caches a look-up that failed.
import { desk } from '../parts/desk.mjs';
import { Shop } from '../parts/shop.mjs';

class Fixed extends Shop {
  cache = new Map();

  isWorthKeeping(result) {
    return !result.error;
  }

  async get_order({ order }) {
    if (this.cache.has(order)) return this.cache.get(order);
    const result = await this.request('GET', `/orders/${order}`, { attempts: 1 }).catch(({ message }) => ({
      error: message,
    }));
    if (this.isWorthKeeping(result)) this.cache.set(order, result);
    return result;
  }
}

class Buggy extends Fixed {
  isWorthKeeping() {
    return true;
  }
}

export const buggy = desk({ Toolbox: Buggy });
export const twin = desk({ Toolbox: Fixed });
