import { isDeepStrictEqual } from 'node:util';
import type { Reply } from '../../../../core/call.ts';
import { header } from '../../../../core/headers.ts';
import type { Api } from './api.ts';
import { objectOf, snakeCase } from './schemas.ts';
import { type Input, Refusal } from './validation.ts';

/** As Stripe, Square, AWS, PayPal and OData name it. `X-Request-Id` is only for tracing. */
const keyName = /idempoten|^client_token$|^(pay_pal|paypal|repeatability)_request_id$/;

/** The first reply to each of a trial's idempotency keys. */
export class IdempotencyKeys {
  readonly #api: Api;
  readonly #header: string | undefined;
  readonly #replies = new Map<string, { asked: unknown; reply: Promise<Reply> }>();

  constructor(api: Api, named: string | undefined) {
    this.#api = api;
    this.#header = named;
  }

  /** Does the work once for each key. A key that the API does not take changes nothing, as with the real one. */
  async once(input: Input, work: () => Promise<Reply>): Promise<Reply> {
    const key = this.#keyOf(input);
    if (!key) return work();
    const { operation, params, query, body } = input;
    const asked = structuredClone({ params, query, body });
    const slot = `${operation.name} ${key}`;
    const first = this.#replies.get(slot);
    if (first && !isDeepStrictEqual(first.asked, asked))
      throw new Refusal('invalid', `the idempotency key "${key}" was first used with another request`);
    if (first) return first.reply;
    const reply = work();
    this.#replies.set(slot, { asked, reply });
    // A request that was refused did nothing, so its key is still free.
    reply.catch(() => this.#replies.delete(slot));
    return reply;
  }

  #keyOf({ operation, request, query, body }: Input): string | undefined {
    if (['GET', 'HEAD'].includes(operation.method)) return undefined;
    const isKey = (name: string): boolean => keyName.test(snakeCase(name));
    const inHeader = (name: string | undefined): string | undefined =>
      name && header(request.headers, name.toLowerCase());
    const takesItEverywhere =
      this.#api.reportsIdempotency &&
      !this.#api.operations.some(({ parameters }) => parameters.some(({ name }) => isKey(name)));
    const keys = [
      inHeader(this.#header ?? (takesItEverywhere ? 'idempotency-key' : undefined)),
      ...operation.parameters
        .filter(({ name }) => isKey(name))
        .map(({ name, in: place }) => (place === 'header' ? inHeader(name) : query[name])),
      ...Object.keys(this.#api.bodyOf(operation).properties)
        .filter(isKey)
        .map((name) => objectOf(body)[name]),
    ];
    return keys.find(Boolean)?.toString();
  }
}
