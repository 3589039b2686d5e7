import type { Pin } from '../../../core/faults.ts';
import type { Agenda, ProbeCall } from '../../../core/probe.ts';
import type { RunRecord } from '../../../core/run.ts';
import type { Trial } from '../../../core/trial.ts';
import { routeOf } from '../../causes/calls.ts';
import { groupBy } from '../grouping.ts';
import { type Attempts, type Decision, decideCell, isUsable } from './decision.ts';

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
  /** The same fault at an earlier call of the same kind, if it was blamed there. */
  like: ProbeCell | undefined;
  decision: Decision;
}

/** One agent on one task. */
export interface ProbeSubject {
  agent: string;
  task: string;
  /** The trials with no fault, of which the last is the one that passed, if any did. */
  clean: Trial[];
  cells: ProbeCell[];
  /** How many pairs of faults are not among the cells, since another cell stands for each. */
  skippedPairs: number;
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
    const blamed = new Map<string, ProbeCell>();
    return agenda.calls.flatMap((call) =>
      call.faults.map(({ label, pin }) => {
        const attempts = {
          faulted: at(parent.id, call.step, label),
          controls: at(parent.id, call.step, null),
        };
        const like = blamed.get(likeness({ pin, label }));
        const decision = decide(attempts, { agenda, like });
        const cell = { parent, agenda, call, label, pin, after, faulted: attempts.faulted, like, decision };
        if (decision.status === 'blamed' && !like) blamed.set(likeness(cell), cell);
        return cell;
      }),
    );
  }

  return design.agents.flatMap((agent) =>
    design.tasks.map(({ id: task }) => {
      const clean = at(agent, task);
      const first = cellsOf(clean.at(-1), null);
      const pairs = first
        .filter(({ decision }) => decision.status === 'survived' || decision.status === 'flaky')
        .flatMap((cell) =>
          cellsOf(
            cell.faulted.find(({ probe }) => probe?.agenda),
            cell,
          ),
        );
      const second = distinctPairs(pairs, first);
      return { agent, task, clean, cells: [...first, ...second], skippedPairs: pairs.length - second.length };
    }),
  );
}

/** A fault that was blamed at one call needs no new proof where it breaks a like call in the same way. */
export function decide(attempts: Attempts, { agenda, like }: Pick<ProbeCell, 'agenda' | 'like'>): Decision {
  const own = decideCell(attempts, agenda);
  if (own.status !== 'open' || like?.decision.status !== 'blamed') return own;
  const { severity } = like.decision;
  const { length } = attempts.faulted.filter(isUsable);
  if (length === 0 || attempts.faulted.some((trial) => isUsable(trial) && trial.severity !== severity))
    return own;
  const contrast = { faulted: { failed: length, graded: length }, controls: { failed: 0, graded: 0 } };
  return { status: 'blamed', severity, contrast };
}

/**
 * A fault that breaks a call by itself would be found again behind every other. And of first faults after which all
 * went the same way, one stands for the rest. The same fault twice is always tried, since agents count errors by kind.
 */
function distinctPairs(pairs: readonly ProbeCell[], first: readonly ProbeCell[]): ProbeCell[] {
  const known = new Set(first.filter(({ decision }) => decision.status === 'blamed').map(likeness));
  const leaders = new Map<string, ProbeCell | null>();
  return pairs.filter((cell) => {
    const { after, agenda, label, parent } = cell;
    const course = `${after?.call.step} ${agenda.course ?? parent.id}`;
    if (!leaders.has(course)) leaders.set(course, after);
    return !known.has(likeness(cell)) && (leaders.get(course) === after || label === after?.label);
  });
}

/** The same for one fault at calls that differ only in their ids. */
export function likeness({ pin, label }: Pick<ProbeCell, 'pin' | 'label'>): string {
  return JSON.stringify([pin.service, routeOf(pin.name), label]);
}

/** By repeat, up to the first that is missing: in a probe that was stopped, the slow ones are. */
function unbroken(trials: readonly Trial[] = []): Trial[] {
  return trials.toSorted((a, b) => a.repeat - b.repeat).filter(({ repeat }, index) => repeat === index + 1);
}
