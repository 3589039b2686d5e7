import type { Checkup } from '../core/checkup.ts';
import { inert } from '../core/text.ts';
import { hanging, page, widest } from './layout.ts';
import { penFor, type Style } from './style.ts';

/** Ends with a line break. */
export function renderDoctor({ seatrial, platform, capabilities }: Checkup, style: Style): string {
  const pen = penFor(style);
  const width = widest(capabilities.map(({ name }) => name));
  const margin = ' '.repeat(width + 6);
  const rows = capabilities.flatMap(({ name, available, detail, neededFor, remedies }) => [
    ...hanging(
      `  ${available ? pen.green('✓') : pen.yellow('✗')} ${name.padEnd(width)}  `,
      inert(detail),
      pen,
    ),
    ...(available ? [] : hanging(margin, pen.dim(`Needed for ${neededFor}.`), pen)),
    // Not wrapped, so that a command can be copied whole.
    ...remedies.map((remedy) => margin + inert(remedy)),
  ]);
  return page([[pen.bold(`Seatrial ${seatrial} on ${platform}`)], rows]);
}
