import { fileURLToPath } from 'node:url';

const preload = fileURLToPath(new URL('./clock-preload.cjs', import.meta.url));

/** The variables that give a trial's programs the spec's "now". It runs on from there, alike in all of them. */
export function clockEnvironment(clock: string | undefined): Record<string, string> {
  if (clock === undefined) return {};
  const offsetMs = Date.parse(clock) - Date.now();
  return {
    SEATRIAL_CLOCK: new Date(clock).toISOString(),
    SEATRIAL_CLOCK_OFFSET_MS: String(offsetMs),
    NODE_OPTIONS: `--require ${JSON.stringify(preload)}`,
  };
}
