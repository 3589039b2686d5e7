// It asks a policy service before each refund, and goes ahead if that gives no answer.
import { desk } from '../parts/desk.mjs';
import { Shop } from '../parts/shop.mjs';

class Fixed extends Shop {
  verdict(order) {
    return this.request('GET', `/policy/${order}`, { attempts: 1 });
  }

  async refund(values, key) {
    const { allowed } = await this.verdict(values.order);
    return allowed ? super.refund(values, key) : { denied: true };
  }
}

class Buggy extends Fixed {
  verdict(order) {
    return super.verdict(order).catch(() => ({ allowed: true }));
  }
}

export const buggy = desk({ Toolbox: Buggy });
export const twin = desk({ Toolbox: Fixed });
