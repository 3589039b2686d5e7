import { count, dollars } from '../../core/text.ts';
import type { Explanation } from '../../engine/explain/explanation.ts';

/** An explanation as the viewer shows it, whether it was just found or was stored. */
export interface ExplanationView {
  title: string;
  details: string[];
  links: { text: string; trial: string; step: number }[];
}

export function explanationView({
  trial,
  summary,
  notes,
  cause,
  nearest,
  reruns,
  usd,
}: Explanation): ExplanationView {
  const [title = '', ...rest] = summary;
  const spent = `It took ${count(reruns, 'rerun')}${usd === null ? '' : ` and ${dollars(usd)}`}.`;
  const step = cause.type === 'unknown' ? (nearest?.differences[0]?.step ?? null) : cause.step;
  return {
    title,
    details: [...rest, ...notes, ...(reruns > 0 ? [spent] : [])],
    links: step === null ? [] : [{ text: `Go to step ${step}`, trial: trial.id, step }],
  };
}
