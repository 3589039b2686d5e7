// The API that the agent's tools call. It makes one refund for each idempotency key.
export default () => {
  const refunds = new Map();
  return async (request) => {
    const { pathname } = new URL(request.url);
    if (pathname === '/orders/A17') return Response.json({ order: 'A17', paid: 40 });
    if (pathname !== '/refunds') return Response.json({ error: 'Not found' }, { status: 404 });
    if (request.method === 'POST')
      refunds.set(request.headers.get('idempotency-key') ?? refunds.size, await request.json());
    return Response.json([...refunds.values()]);
  };
};
