/**
 * Caches a function's result for each object, which must not change afterwards. A report asks for some figures many
 * times. The annotation below lets the viewer's bundler drop unused calls.
 */
/* @__NO_SIDE_EFFECTS__ */
export function memoize<Subject extends object, Value>(
  work: (subject: Subject) => Value,
): (subject: Subject) => Value {
  const known = new WeakMap<Subject, Value>();
  return (subject) => {
    if (!known.has(subject)) known.set(subject, work(subject));
    return known.get(subject) as Value;
  };
}
