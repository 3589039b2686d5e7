import { probeDocument } from '../document/probe.ts';
import { page } from '../layout.ts';
import { penFor, type Style } from '../style.ts';
import { drawSection } from '../terminal/draw.ts';
import type { ProbeReport } from './report.ts';

/** A probe for a terminal. Ends with a line break. */
export function renderProbe(
  report: ProbeReport,
  style: Style,
  { full = false }: { full?: boolean } = {},
): string {
  const pen = penFor(style);
  return page(probeDocument(report, { full }).map((section) => drawSection(section, pen)));
}
