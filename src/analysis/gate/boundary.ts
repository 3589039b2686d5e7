/** The test is quickest when the truth is this far from the edge. */
const DISTANCE = 0.15;
/** A larger plan keeps Ville's threshold. Working out a lower one takes the square of its size, and saves little. */
const LARGEST_CALIBRATED = 2000;

/** A claim that a rate is above `edge`, looked at after each round but the last. */
interface Looks {
  edge: number;
  tasks: number;
  rounds: number;
  /** The chance allowed of ever accepting it, when the rate is on the edge. */
  tail: number;
}

const thresholds = new Map<string, number>();

/** Says whether so many hits and misses are enough to accept the claim. */
export function boundary(looks: Looks): (hits: number, misses: number) => boolean {
  const key = JSON.stringify(looks);
  const threshold = thresholds.get(key) ?? calibrated(looks);
  thresholds.set(key, threshold);
  const evidence = logRatio(looks.edge);
  return (hits, misses) => evidence(hits, misses) >= threshold;
}

function logRatio(edge: number): (hits: number, misses: number) => number {
  const rate = edge + DISTANCE < 1 ? edge + DISTANCE : (edge + 1) / 2;
  const [perHit, perMiss] = [Math.log(rate / edge), Math.log((1 - rate) / (1 - edge))];
  // At an edge of 0 or 1 one weight is not finite, and must count only if its outcome was seen.
  return (hits, misses) => (hits && hits * perHit) + (misses && misses * perMiss);
}

/**
 * On the edge, the likelihood ratio ever reaches 1/tail with a chance of at most tail (Ville, 1939). With few, large
 * rounds that chance is far less, and trials are wasted. So the threshold is lowered until the chance is tail
 * for tasks of equal rates. Unequal ones make a round's total vary less (Hoeffding, 1956).
 */
function calibrated(looks: Looks): number {
  let [tooLow, safe] = [0, -Math.log(looks.tail)];
  if (looks.tasks * looks.rounds > LARGEST_CALIBRATED) return safe;
  while (safe - tooLow > 0.001) {
    const middle = (tooLow + safe) / 2;
    if (chanceOfReaching(middle, looks) <= looks.tail) safe = middle;
    else tooLow = middle;
  }
  return safe;
}

function chanceOfReaching(threshold: number, { edge, tasks, rounds }: Looks): number {
  const evidence = logRatio(edge);
  const last = tasks * (rounds - 1);
  // By the number of hits so far: the chance of having them, and of not having stopped.
  const open = new Float64Array(last + 1).fill(1, 0, 1);
  let reached = 0;
  for (let seen = 1; seen <= last; seen++) {
    for (let hits = seen; hits >= 0; hits--) {
      const chance = (open[hits] ?? 0) * (1 - edge) + (hits > 0 ? (open[hits - 1] ?? 0) * edge : 0);
      const stops = seen % tasks === 0 && evidence(hits, seen - hits) >= threshold;
      open[hits] = stops ? 0 : chance;
      if (stops) reached += chance;
    }
  }
  return reached;
}
