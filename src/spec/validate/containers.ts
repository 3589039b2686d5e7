import { unconfinableKind } from '../../agents/index.ts';
import type { Json } from '../../core/json.ts';
import { placeholdersIn } from '../../core/template.ts';
import { type ContainerOptions, containerOf } from '../../env/containers/options.ts';
import { systemFolders } from '../../env/containers/protocol.ts';
import { hasContainer, runsOutside } from '../containers.ts';
import { inside, type Origin } from '../mistakes.ts';
import type { WrittenTask } from '../spec.ts';
import { checkPlaceholders, type Validation } from './references.ts';

/** The spec's `sandbox` and each task's, and whether the agents and services can work with a container. */
export function validateContainers(validation: Validation): void {
  const { spec, origin, tasks, services, mistakes } = validation;
  const contained = tasks.filter(({ task }) => hasContainer(task, spec));
  const bare = tasks.find(({ task }) => !hasContainer(task, spec));
  if (typeof spec.sandbox === 'object') {
    const { mode: _, read: __, ...keys } = spec.sandbox;
    const users = tasks.filter(({ task }) => !task.sandbox?.image && !task.sandbox?.dockerfile);
    validateKeys(keys, inside(origin, 'sandbox'), users, contained.length > 0, validation);
  }
  const seen = new Set<object>();
  for (const written of tasks)
    for (const layer of written.layers) {
      const { sandbox } = layer.task;
      if (!sandbox || seen.has(layer)) continue;
      seen.add(layer);
      validateKeys(
        sandbox,
        inside(layer, 'sandbox'),
        [written],
        hasContainer(written.task, spec),
        validation,
      );
    }

  for (const [name, options] of Object.entries(spec.services)) {
    const place = origin.placeOf(['services', name]);
    if (options.type === 'shell' && bare)
      mistakes.add(
        place,
        `a shell runs in the trial's container, and task "${bare.task.id}" has none. Add: sandbox: { image: NAME }`,
      );
    if (contained.length > 0 && placeholdersIn(options as Json).some((each) => each.name === 'trial.dir'))
      mistakes.add(
        place,
        `service "${name}" cannot use \${trial.dir}, which is a folder inside the trial's container. To let an agent work there, use a service of type "shell".`,
      );
  }

  const file = Object.keys(services).find((name) => !services[name]?.wire);
  const agents = Object.entries(spec.agents ?? {}).map(([name, agent]) => ({
    agent,
    at: inside(origin, 'agents', name),
  }));
  for (const { agent, at } of spec.agent ? [{ agent: spec.agent, at: inside(origin, 'agent') }] : agents) {
    const kind = unconfinableKind(agent);
    if (agent.runs === 'inside' && (kind || bare))
      mistakes.add(
        at.placeOf(['runs']),
        kind
          ? `${kind} cannot run in a container. Remove "runs".`
          : `task "${bare?.task.id}" has no container to run in. Add: sandbox: { image: NAME }`,
      );
    if (file && contained.length > 0 && !runsOutside(agent, spec))
      mistakes.add(
        origin.placeOf(['services', file]),
        `service "${file}" is a file on this machine, which an agent in a container cannot open. Use a "postgres" service, put the file in the workspace, or give the agent "runs: outside".`,
      );
  }
  for (const written of contained) refuseUnwatched(written, validation);
}

function validateKeys(
  keys: ContainerOptions,
  at: Origin,
  tasks: readonly WrittenTask[],
  hasImage: boolean,
  { code, mistakes }: Validation,
): void {
  const { image, dockerfile, context, env = {} } = keys;
  const [first] = Object.keys(keys);
  if (first && !hasImage)
    mistakes.add(at.placeOf([first], 'key'), `"${first}" is for a container. Add "image" or "dockerfile".`);
  else if (context && !dockerfile)
    mistakes.add(at.placeOf(['context'], 'key'), '"context" goes with "dockerfile".');
  if (image && dockerfile)
    mistakes.add(
      at.placeOf(['dockerfile'], 'key'),
      '"dockerfile" cannot be used with "image". Keep one of them.',
    );
  const texts = { image: image ?? '', dockerfile: dockerfile ?? '', context: context ?? '', env };
  checkPlaceholders(texts, at, { tasks, services: {}, secrets: {}, hasInput: false }, mistakes);
  if (dockerfile && placeholdersIn(dockerfile).length === 0)
    code.add([{ path: ['dockerfile'], file: dockerfile }], at);
}

/** A rule on a folder that no snapshot covers could never be broken. */
function refuseUnwatched({ task, own }: WrittenTask, { spec, mistakes }: Validation): void {
  if (containerOf(spec.sandbox, task.sandbox)?.workdir !== '/') return;
  for (const { wrote } of [...task.expect, ...task.never, ...spec.expect, ...spec.never])
    if (typeof wrote === 'string' && systemFolders.test(wrote.replace(/^(\$\{trial\.dir\}|\.)?\//, '')))
      mistakes.add(
        own.placeOf([]),
        `changes to "${wrote}" are not recorded, since it is a system folder. Use a "file" or "command" check.`,
      );
}
