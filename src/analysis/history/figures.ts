import { TAIL } from '../measure/interval.ts';
import { type Drop, dropsIn } from './drop.ts';
import { type Slide, slideIn } from './slide.ts';
import { type Point, type Subject, subjectsOf } from './subjects.ts';
import type { VersionedRun } from './versions.ts';

export interface FigureHistory extends Omit<Subject, 'measure'> {
  agent: string;
  /** For each run. Null where the run lacks the figure. */
  points: (Point | null)[];
  slide: Slide;
  drops: Drop[];
}

/** A busier machine makes every trial a little slower, so a step in time, cost or steps must be over this share. */
const LEAST_RISE = 0.2;

/** The last run's gate chooses the figures, so a new rule shows in the runs that came before it too. */
export function figureHistories(runs: readonly VersionedRun[]): FigureHistory[] {
  const latest = runs.at(-1);
  if (!latest) return [];
  return latest.agents.flatMap((agent) => {
    const followed = subjectsOf(latest.header.design, agent).flatMap(({ measure, ...subject }) => {
      const measured = runs.map((run, at) => {
        const own = run.agents.find(({ name }) => name === agent.name);
        return own ? measure(run, at, own) : null;
      });
      // A figure of the gate is listed even if no run has it, so that its absence shows.
      return measured.some(Boolean) || subject.limits.length > 0 ? { subject, measured } : [];
    });
    return followed.map(({ subject, measured }, i) => {
      // Each figure is a chance of a false alarm. The first has the most trials, so it gets half of the tail.
      const others = followed.length - 1;
      const tail = TAIL / latest.agents.length / (others === 0 ? 1 : i === 0 ? 2 : 2 * others);
      const readings = measured.flatMap((each) => each?.readings ?? []);
      const { better, unit } = subject;
      return {
        agent: agent.name,
        ...subject,
        points: measured.map((each) => each?.point ?? null),
        slide: slideIn(readings, better, tail),
        drops: dropsIn(readings, { better, least: unit === 'share' ? 0 : LEAST_RISE, tail }),
      };
    });
  });
}
