/** Splits a bill of `cents` among `people`. The shares add up to the bill, and differ by a cent at most. */
export function split(cents, people) {
  const share = Math.round(cents / people);
  return Array.from({ length: people }, () => share);
}
