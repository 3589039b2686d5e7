// Loaded into every Node program of a trial whose spec has a `clock`, through NODE_OPTIONS. It moves `Date`.
// The offset is read at each use, since a module agent's process serves many trials.
const RealDate = Date;
const now = (): number => RealDate.now() + Number(process.env.SEATRIAL_CLOCK_OFFSET_MS ?? 0);

globalThis.Date = new Proxy(RealDate, {
  construct: (target, given, newTarget) =>
    Reflect.construct(target, given.length > 0 ? given : [now()], newTarget),
  apply: () => new RealDate(now()).toString(),
  get: (target, key) => (key === 'now' ? now : Reflect.get(target, key)),
});
