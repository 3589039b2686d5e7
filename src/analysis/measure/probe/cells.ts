import type { Pin } from '../../../core/faults.ts';
import type { Agenda, ProbeCall } from '../../../core/probe.ts';
import type { RunRecord } from '../../../core/run.ts';
import type { Trial } from '../../../core/trial.ts';
import { groupBy } from '../grouping.ts';
import { type Decision, decideCell } from './decision.ts';

/** One fault at one call of a passing trial, and all that has been tried of it. */
export interface ProbeCell {
  /** The passing trial that is forked. */
  parent: Trial;
  agenda: Agenda;
  call: ProbeCall;
  label: string;
  pin: Pin;
  /** At depth 2: the cell whose recovery call gets this fault. */
  after: ProbeCell | null;
  faulted: Trial[];
  decision: Decision;
}

/** One agent on one task. */
export interface ProbeSubject {
  agent: string;
  task: string;
  /** The trials with no fault, of which the last is the one that passed, if any did. */
  clean: Trial[];
  cells: ProbeCell[];
}

/** Lays out a probe from its record, finished or not. The probe itself goes by this to see what is left to try. */
export function probeSubjects({ header: { design }, trials }: RunRecord): ProbeSubject[] {
  const groups = groupBy(trials, ({ agent, task, probe }) =>
    JSON.stringify(probe?.fork ? [probe.fork.of, probe.fork.step, probe.fork.fault] : [agent, task]),
  );
  const at = (...address: (string | number | null)[]): Trial[] =>
    unbroken(groups.get(JSON.stringify(address)));

  function cellsOf(parent: Trial | undefined, after: ProbeCell | null): ProbeCell[] {
    const agenda = parent?.probe?.agenda;
    if (!parent || !agenda) return [];
    return agenda.calls.flatMap((call) =>
      call.faults.map(({ label, pin }) => {
        const faulted = at(parent.id, call.step, label);
        const decision = decideCell({ faulted, controls: at(parent.id, call.step, null) }, agenda);
        return { parent, agenda, call, label, pin, after, faulted, decision };
      }),
    );
  }

  return design.agents.flatMap((agent) =>
    design.tasks.map(({ id: task }) => {
      const clean = at(agent, task);
      const first = cellsOf(clean.at(-1), null);
      // A fault that breaks a call by itself would be found again behind every other.
      const known = new Set(first.filter(({ decision }) => decision.status === 'blamed').map(likeness));
      const second = first
        .filter(({ decision }) => decision.status === 'survived' || decision.status === 'flaky')
        .flatMap((cell) =>
          cellsOf(
            cell.faulted.find(({ probe }) => probe?.agenda),
            cell,
          ),
        )
        .filter((cell) => !known.has(likeness(cell)));
      return { agent, task, clean, cells: [...first, ...second] };
    }),
  );
}

function likeness({ pin, label }: ProbeCell): string {
  return JSON.stringify([pin.service, pin.name, label]);
}

/** By repeat, up to the first that is missing: in a probe that was stopped, the slow ones are. */
function unbroken(trials: readonly Trial[] = []): Trial[] {
  return trials.toSorted((a, b) => a.repeat - b.repeat).filter(({ repeat }, index) => repeat === index + 1);
}
