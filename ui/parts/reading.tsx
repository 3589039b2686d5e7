import { type ReactNode, useEffect, useState } from 'react';
import { figure } from '../../src/core/text.ts';
import type { LoadProgress } from '../../src/present/view/task-grid.ts';
import { type MarkName, markLetters } from '../../src/present/view/task-grid.ts';
import { links } from '../route.ts';
import { source } from '../source/index.ts';
import { Mark, markLabels } from './marks.tsx';
import { Waiting } from './states.tsx';
import { visible } from './text.ts';

const POLL_MS = 250;

/** The wait for a run's trials. If it is long, it shows how far it has come, and what has been found so far. */
export function ReadingTrials({ run }: { run: string }): ReactNode {
  const [reading, setReading] = useState<LoadProgress>();
  useEffect(() => {
    let timer: ReturnType<typeof setTimeout> | undefined = setTimeout(poll, POLL_MS);
    async function poll(): Promise<void> {
      // A failure here is also that of the reading itself, which the page reports.
      const next = await source.reading(run).catch(() => null);
      if (next) setReading(next);
      timer &&= setTimeout(poll, POLL_MS);
    }
    return () => {
      clearTimeout(timer);
      timer = undefined;
    };
  }, [run]);
  if (!reading) return <Waiting>Reading the trials…</Waiting>;
  const { share, marks, first } = reading;
  return (
    <section className="panel reading">
      <Waiting>Reading the trials, and working out the figures. Of those read so far:</Waiting>
      <progress aria-label="Trials read" value={share} />
      <p className="legend">
        {(Object.keys(markLetters) as MarkName[]).map(
          (name) =>
            marks[name] && (
              <span key={name}>
                <Mark name={name} quiet /> <b>{figure(marks[name])}</b> {markLabels[name]}
              </span>
            ),
        )}
      </p>
      {first && (
        <>
          <p>
            Among them is <a href={links.trial(run, first.id)}>a failure of task {first.task}</a>.
          </p>
          {first.reason && <pre className="clamped">{visible(first.reason.split('\n', 1).join(''))}</pre>}
        </>
      )}
    </section>
  );
}
