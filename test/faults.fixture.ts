export const shop = `export default () => {
  let hits = 0;
  return (request) => Response.json(request.url.endsWith('/hits') ? hits : { hit_number: ++hits, items: ['a', 'b'], total: 40 });
};`;

export const services = {
  shop: { type: 'http', module: './shop.mjs' },
  other: { type: 'http', module: './shop.mjs' },
};
export const agent = {
  module: './agent.mjs',
  isolate: false,
  env: { shop: '${shop.url}', other: '${other.url}' },
};

export const counts = (calls, delivered, followOn) => ({ calls, delivered, followOn });
