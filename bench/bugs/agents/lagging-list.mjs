// It goes by the list of tickets, and not by the reply to its own write, to learn whether it has filed one.
import { desk, plainDesk } from '../parts/desk.mjs';
import { Shop } from '../parts/shop.mjs';

class Buggy extends Shop {
  async file_ticket(body, key) {
    for (let round = 0; !(await this.isFiled(body.order)); round++)
      await this.request('POST', '/tickets', { body, key: `${key}-${round}` });
    return { filed: true };
  }
}

export const buggy = desk({ Toolbox: Buggy });
export const twin = plainDesk;
