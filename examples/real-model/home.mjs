// A house's API: a light and a thermostat in each room. Every trial gets a new house.

/** @type {import('seatrial').ServiceFactory} */
export default function home() {
  const rooms = new Map([
    ['kitchen', { light: false, temperature: 18 }],
    ['bedroom', { light: true, temperature: 18 }],
    ['office', { light: false, temperature: 18 }],
  ]);
  const problem = (status, error) => Response.json({ error }, { status });

  function set(room, setting, value, type) {
    if (!rooms.has(room)) return problem(404, `There is no room called ${room}.`);
    if (typeof value !== type) return problem(422, `The ${setting} takes a ${type}.`);
    rooms.get(room)[setting] = value;
    return Response.json({ room, [setting]: value });
  }

  return async (request) => {
    const route = `${request.method} ${new URL(request.url).pathname}`;
    if (route === 'GET /lights')
      return Response.json([...rooms.keys()].filter((room) => rooms.get(room).light));
    if (route === 'GET /temperatures')
      return Response.json(Object.fromEntries([...rooms].map(([room, state]) => [room, state.temperature])));
    if (route === 'POST /set_light') {
      const { room, on } = await request.json();
      return set(room, 'light', on, 'boolean');
    }
    if (route === 'POST /set_temperature') {
      const { room, celsius } = await request.json();
      return set(room, 'temperature', celsius, 'number');
    }
    return problem(404, `There is no ${route}.`);
  };
}
