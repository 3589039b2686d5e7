import { getHeapStatistics, setFlagsFromString } from 'node:v8';

/** A heap may always grow by this much between full collections. Without it, a small one is collected all the time. */
const leastGrowthBytes = 32 * 2 ** 20;
const adjustEveryMs = 500;

let timer: NodeJS.Timeout | undefined;

/** Where memory is plentiful V8 lets garbage reach three times what is in use, which would be most of a large run's peak. */
export function limitHeapGrowth(percent: number): void {
  const adjust = (): void => {
    const least = (100 * leastGrowthBytes) / getHeapStatistics().used_heap_size;
    setFlagsFromString(`--heap-growing-percent=${Math.round(Math.max(percent, Math.min(least, 200)))}`);
  };
  clearInterval(timer);
  timer = setInterval(adjust, adjustEveryMs).unref();
  adjust();
}
