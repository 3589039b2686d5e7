/**
 * Works once for each subject, which must not change afterwards. A report asks for some figures many times.
 * The tag lets the browser app's bundler drop what the app never calls.
 */
/* @__NO_SIDE_EFFECTS__ */
export function remembered<Subject extends object, Value>(
  work: (subject: Subject) => Value,
): (subject: Subject) => Value {
  const known = new WeakMap<Subject, Value>();
  return (subject) => {
    if (!known.has(subject)) known.set(subject, work(subject));
    return known.get(subject) as Value;
  };
}
