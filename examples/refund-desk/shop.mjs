// The shop's API. Like a payment provider's, it repeats a refund unless the request carries an Idempotency-Key.
import Database from 'libsql';

/** @type {import('seatrial').ServiceFactory} */
export default function shop({ env }) {
  const db = new Database(env.DB_PATH);
  db.exec('pragma synchronous = off');
  const first = (sql, ...values) => db.prepare(sql).all(values)[0];
  const problem = (status, error) => Response.json({ error }, { status });

  function getOrder(id) {
    const order = first('select id, item, total from orders where id = ?', id);
    return order ? Response.json(order) : problem(404, `There is no order ${id}.`);
  }

  function postRefund({ order, amount }, key) {
    const earlier = first('select id, order_id, amount from refunds where idempotency_key = ?', key);
    if (earlier) return Response.json(earlier);
    const total = first('select total from orders where id = ?', String(order))?.total;
    if (total === undefined) return problem(404, `There is no order ${order}.`);
    if (!(amount > 0 && amount <= total))
      return problem(422, `The amount must be above 0 and at most ${total}.`);
    const insert =
      'insert into refunds (order_id, amount, idempotency_key) values (?, ?, ?) returning id, order_id, amount';
    return Response.json(first(insert, order, Number(amount), key), { status: 201 });
  }

  return {
    async fetch(request) {
      const route = `${request.method} ${new URL(request.url).pathname}`;
      if (route.startsWith('GET /orders/'))
        return getOrder(decodeURIComponent(route.slice('GET /orders/'.length)));
      if (route === 'POST /refunds')
        return postRefund(await request.json(), request.headers.get('idempotency-key'));
      return problem(404, `There is no ${route}.`);
    },
    close: () => db.close(),
  };
}
