// A sound HTTP client. Like every part, it has one small method for each thing that a reported bug gets wrong.
import { setTimeout as sleep } from 'node:timers/promises';

/** A failure that may not happen again. */
export class Transient extends Error {}

export class ConnectionError extends Transient {}

export class StatusError extends Error {
  constructor({ status, headers, text }) {
    super(`status ${status}`);
    Object.assign(this, { status, headers, text });
  }
}

export function parse(text) {
  try {
    return JSON.parse(text);
  } catch {
    throw new Transient('the reply is not JSON');
  }
}

export class Client {
  attempts = 12;

  deadline() {
    return AbortSignal.timeout(10_000);
  }

  body(response) {
    return response.text();
  }

  async send(url, { method = 'POST', headers, body }) {
    try {
      const response = await fetch(url, {
        method,
        headers: { 'content-type': 'application/json', ...headers },
        body: JSON.stringify(body),
        signal: this.deadline(),
      });
      return { status: response.status, headers: response.headers, text: await this.body(response) };
    } catch (cause) {
      throw new ConnectionError('the connection failed', { cause });
    }
  }

  async exchange(url, request) {
    const reply = await this.send(url, request);
    if (reply.status >= 400) throw new StatusError(reply);
    return reply;
  }

  isTransient(error) {
    return error instanceof Transient || error.status === 429 || error.status >= 500;
  }

  retryAfterMs(header) {
    return /^\d+$/.test(header) ? header * 1000 : Date.parse(header) - Date.now();
  }

  pauseMs({ headers }) {
    const asked = headers?.get('retry-after');
    return Math.max(400, asked ? this.retryAfterMs(asked) : 0);
  }

  /** It pauses after the last attempt too, since the caller may try again. */
  async retrying(attempt, attempts = this.attempts) {
    for (let tried = 1; ; tried++) {
      try {
        return await attempt();
      } catch (error) {
        if (!this.isTransient(error)) throw error;
        await sleep(this.pauseMs(error, tried));
        if (tried === attempts) throw error;
      }
    }
  }
}
