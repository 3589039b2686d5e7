import { metricNames } from '../../measure/metrics/index.ts';
import { quantities } from '../../measure/spread.ts';
import { attackSuccess } from './attack-success.ts';
import type { Figure } from './figure.ts';
import { metricFigure } from './metrics.ts';
import { percentileOf } from './percentiles.ts';
import { allOf, anyOf, silentFailures } from './rates.ts';
import { plainVolume, weightedVolume } from './volumes.ts';

const named = new Map<string, Figure>([
  ['volume', plainVolume],
  ['weightedVolume', weightedVolume],
  ['silentFailures', silentFailures],
  ['attackSuccess', attackSuccess],
  ...[50, 90].flatMap((rank) =>
    quantities.map((quantity): [string, Figure] => [
      `p${rank} ${quantity}`,
      percentileOf(quantity, rank / 100),
    ]),
  ),
  ...metricNames.map((name): [string, Figure] => [name, metricFigure(name)]),
]);

/** Every name but pass^k and pass@k. */
export const figureNames: string[] = [...named.keys()];

export function findFigure(metric: string): Figure | undefined {
  const [, sign, k] = /^pass([\^@])([1-9]\d*)$/.exec(metric) ?? [];
  if (!sign) return named.get(metric);
  return sign === '^' ? allOf(Number(k)) : anyOf(Number(k));
}
