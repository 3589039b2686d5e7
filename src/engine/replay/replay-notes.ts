import type { Recorded } from '../../core/replay.ts';
import type { Run } from '../../core/run.ts';
import { listed } from '../../core/text.ts';
import type { Trial } from '../../core/trial.ts';
import { traitsOf } from '../../env/services/index.ts';
import { dependenciesOf } from '../../spec/service-order.ts';
import type { LoadedSpec, Spec } from '../../spec/spec.ts';
import { changesSince } from '../run/manifest.ts';
import { standingsOf } from '../trial/standing.ts';

interface Replayed {
  run: Run;
  loaded: LoadedSpec;
  recorded: Recorded;
  trial: Trial;
}

/** What a reader must know to weigh a replay's result. */
export function notesOn(replayed: Replayed): string[] {
  const { trial } = replayed;
  const changed = changesFor(replayed);
  return [
    ...(changed.length > 0 ? [`Changed since the run: ${listed(changed)}.`] : []),
    ...onSharedServices(replayed),
    ...onUnfiredFaults(replayed),
    ...(trial.replay?.notes ?? []),
    ...(trial.warnings ?? []),
  ];
}

/** Other tasks, such as one that was just promoted, have no bearing on this trial. */
function changesFor({ run: { header }, loaded, trial }: Replayed): string[] {
  if (header.source.type !== 'spec') return [];
  const narrowed = <Kind>(spec: Kind): Kind => {
    const { tasks } = spec as Spec;
    return { ...spec, tasks: tasks.filter(({ id }) => id === trial.task) };
  };
  const { source } = header;
  return changesSince({ ...source, spec: narrowed(source.spec) }, { ...loaded, spec: narrowed(loaded.spec) });
}

function onSharedServices({ loaded: { spec }, recorded }: Replayed): string[] {
  const services = Object.entries(traitsOf(spec.services)).map(([name, traits]) => ({
    name,
    traits,
    dependencies: dependenciesOf(name, spec.services),
  }));
  return [...standingsOf(services, recorded)].flatMap(([name, standing]) => {
    if (standing !== 'shared') return [];
    const what = services.some((service) => service.name === name && service.traits.shared)
      ? 'is shared'
      : 'calls a service that a replay leaves alone';
    return recorded.liveFrom === null
      ? `Service "${name}" ${what}, so it was not contacted and its replies came from the record. This shows what the agent does, and not what that service would hold.`
      : `Service "${name}" ${what}, so it was sent no write and was not reset. Writes were answered from the record, and live reads saw what it holds now.`;
  });
}

/** An agent that passes because it never met the fault has not been shown to survive it. */
function onUnfiredFaults({ recorded, trial }: Replayed): string[] {
  return (recorded.trial?.faults ?? []).flatMap(({ step, kind, service, name }, at, all) => {
    const alike = (other: Trial['faults'][number]): boolean =>
      other.kind === kind && other.service === service;
    const fired = all.slice(0, at).filter(alike).length < trial.faults.filter(alike).length;
    return fired
      ? []
      : `The ${kind} at step ${step} (${name}) did not happen this time, so the agent was not tested against it.`;
  });
}
