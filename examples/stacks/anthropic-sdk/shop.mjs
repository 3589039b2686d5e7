// The API that the agent's tools call. Each trial gets its own.
export default () => {
  const refunds = [];
  return async (request) => {
    const { pathname } = new URL(request.url);
    if (pathname === '/orders/A17') return Response.json({ order: 'A17', paid: 40 });
    if (pathname !== '/refunds') return Response.json({ error: 'Not found' }, { status: 404 });
    if (request.method === 'POST') refunds.push(await request.json());
    return Response.json(refunds);
  };
};
