// The shop that every agent works in, over HTTP. It keeps its state in memory, and honours idempotency keys.
import { randomUUID } from 'node:crypto';

export const totals = { A17: 70, B20: 25, C33: 900 };

export default function shop() {
  const books = { refunds: [], tickets: [], shipments: [] };
  const [answered, tokens] = [new Map(), new Set()];
  let notes = { lines: ['Prefers email.'] };
  let address = '1 Old Road';

  function create(book, values, key) {
    if (!answered.has(key)) {
      const entry = book === 'shipments' ? { ...values, address } : values;
      answered.set(key, { id: `${book}-${books[book].push(entry)}`, ...entry });
    }
    return answered.get(key);
  }

  function signIn() {
    const token = randomUUID();
    tokens.add(`Bearer ${token}`);
    return { access_token: token, token_type: 'Bearer' };
  }

  function paid() {
    const sums = {};
    for (const { order, amount } of books.refunds) sums[order] = (sums[order] ?? 0) + amount;
    return sums;
  }

  async function answer(request) {
    const [, route, order] = new URL(request.url).pathname.split('/');
    if (route === 'token') return signIn();
    if (route === 'paid') return paid();
    if (route === 'policy') return { allowed: totals[order] <= 100 };
    if (request.method === 'POST' && route in books)
      return create(route, await request.json(), request.headers.get('idempotency-key') ?? randomUUID());
    if (route in books) return { [route]: books[route] };
    if (route === 'notes') {
      if (request.method === 'PUT') notes = await request.json();
      return notes;
    }
    if (route !== 'orders' || !(order in totals)) return undefined;
    if (request.method === 'PUT') ({ address } = await request.json());
    return { total: totals[order], address };
  }

  return async (request) => {
    const token = request.headers.get('authorization');
    if (token && !tokens.has(token)) return Response.json({ error: 'unknown token' }, { status: 401 });
    const data = await answer(request);
    return data ? Response.json(data) : Response.json({ error: 'not found' }, { status: 404 });
  };
}
