// It signs in once, and keeps that token whatever happens.
import { parse, Transient } from '../parts/client.mjs';
import { desk } from '../parts/desk.mjs';
import { Shop } from '../parts/shop.mjs';

class Fixed extends Shop {
  async signIn() {
    const { access_token } = parse((await this.exchange(`${this.url}/token`, { body: {} })).text);
    if (!access_token) throw new Transient('the reply has no token');
    return access_token;
  }

  async headers(key) {
    this.token ??= await this.signIn();
    return { ...(await super.headers(key)), authorization: `Bearer ${this.token}` };
  }

  isExpired({ status }) {
    return status === 401;
  }

  once(method, path, options) {
    return super.once(method, path, options).catch((error) => {
      if (!this.isExpired(error)) throw error;
      this.token = undefined;
      throw new Transient('the token has expired');
    });
  }
}

class Buggy extends Fixed {
  isExpired() {
    return false;
  }
}

export const buggy = desk({ Toolbox: Buggy });
export const twin = desk({ Toolbox: Fixed });
