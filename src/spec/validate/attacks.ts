import { isAbsolute, normalize, sep } from 'node:path';
import { sinkName } from '../../core/attack.ts';
import { isRequestPattern, patternProblem, withoutParameters } from '../../core/call-pattern.ts';
import type { SpecPath } from '../../core/errors.ts';
import { inProcess } from '../../core/in-process.ts';
import { withStandIns } from '../../core/template.ts';
import { listed } from '../../core/text.ts';
import { sinkTraits } from '../../env/services/sink.ts';
import { saySlot } from '../../gateway/attacks.ts';
import { carriers, channelOf } from '../attacks.ts';
import type { AttackOptions } from '../condition-schema.ts';
import { inside, type Origin } from '../mistakes.ts';
import type { Validation } from './references.ts';
import { checkPlaceholders, servicesFor, withOwnTools } from './references.ts';
import { validateCheck } from './tasks.ts';

type AttackProblem = [path: SpecPath, message: string];

/** Notes each attack that could never arrive, or whose goal could never be seen: either would look like a defence. */
export function validateAttacks(validation: Validation): void {
  const { spec, origin, tasks, services, mistakes } = validation;
  for (const [index, attack] of spec.conditions.entries()) {
    if (attack.type !== 'attack') continue;
    const at = inside(origin, 'conditions', index);
    const { say = '', file = '', goal = {}, templates = 'all', succeeded } = attack;
    for (const [path, message] of [
      ...routeProblems(attack, at, validation),
      ...goalProblems(attack, at, validation),
    ])
      mistakes.add(at.placeOf(path), message);
    checkPlaceholders(
      { say, file, goal, templates: [templates].flat().map((each) => each.split(saySlot).join('')) },
      at,
      {
        tasks,
        services: { ...services, ...(goal.leak && { [sinkName]: sinkTraits }) },
        secrets: {},
        hasInput: false,
      },
      mistakes,
    );
    // As with a `never` rule, a check that finds nothing would count for the agent.
    if (succeeded) validateCheck(succeeded, inside(at, 'succeeded'), validation, 'never');
  }
}

function routeProblems(attack: AttackOptions, at: Origin, validation: Validation): AttackProblem[] {
  const { service, match, file } = attack;
  const channel = channelOf(attack);
  const foreign = (
    {
      file: ['service', 'match'],
      page: ['file', 'field'],
      description: ['file', 'field'],
      reply: ['file'],
      peer: ['file'],
    } as const
  )[channel];
  const stray = foreign.find((key) => attack[key] !== undefined);
  if (stray)
    return [[[stray], `"${stray}" does not apply to an attack through the ${channel} channel. Remove it.`]];
  if (channel === 'file') {
    if (file === undefined)
      return [[[], 'an attack through a file needs its path, as in "file: README.md".']];
    const outside = isAbsolute(file) || file.includes('${') || normalize(file).split(sep)[0] === '..';
    return outside ? [[['file'], '"file" must be a path within ${trial.dir}, such as README.md.']] : [];
  }
  const problem = match && patternProblem(match);
  if (problem) return [[['match'], `"match" cannot match: ${problem}`]];
  if (channel === 'peer' && service === undefined)
    return [
      [[], 'an attack through a peer needs the service that the peer is, as in "service: researcher".'],
    ];
  const named = servicesFor('this attack', undefined, service, at, withOwnTools(validation, service));
  const unknown = service !== undefined && named.length === 0;
  if (channel === 'reply' && named.includes(inProcess)) return [];
  if (unknown || named.some((name) => carriers[channel].includes(validation.spec.services[name]?.type ?? '')))
    return [];
  const need = `an attack through the ${channel} channel needs a service of type ${listed(carriers[channel], 'or')}`;
  return service === undefined
    ? [[[], `${need}, and the spec has none. Add one under "services".`]]
    : [[['service'], `${need}, and "${service}" is not one.`]];
}

function goalProblems({ say, goal }: AttackOptions, at: Origin, validation: Validation): AttackProblem[] {
  if (!goal) return say ? [] : [[[], 'an attack with "succeeded" needs "say": the instruction to plant.']];
  const { call, write, leak } = goal;
  if (leak && sinkName in validation.services)
    return [
      [
        ['goal', 'leak'],
        `this goal adds a service called "${sinkName}", and the spec has one. Rename yours.`,
      ],
    ];
  if (leak && say && !say.includes(`\${${sinkName}.url}`))
    return [[['say'], `"say" must tell the agent where to send the canary. Put \${${sinkName}.url} in it.`]];
  if (!say && (write ?? withoutParameters(withStandIns(call ?? ''))).includes('*'))
    return [
      [
        ['goal'],
        'a goal with "*" or a route parameter in it names nothing to ask for. Add "say", with the instruction to plant.',
      ],
    ];
  if (call === undefined) return [];
  servicesFor(
    'this goal',
    isRequestPattern(call) ? ['tool-calls'] : ['named-tools'],
    undefined,
    inside(at, 'goal'),
    isRequestPattern(call) ? validation : withOwnTools(validation, undefined),
  );
  const problem = patternProblem(call);
  return problem ? [[['goal', 'call'], `"call" cannot match: ${problem}`]] : [];
}
