import type { SpecInput } from '../../spec/schema.ts';
import { castOf, toolsFile } from './cast.ts';
import { conditionNames, domainNames, type SuiteChoices } from './choices.ts';
import { gateOf } from './gate.ts';
import { type Domain, readDomain, shippedFile, type TaskInput } from './shipped.ts';

type Conditions = Readonly<NonNullable<SuiteChoices['conditions']>>;

/** The suite as an ordinary spec, whose paths start from `dir`. */
export function composeSuite(choices: SuiteChoices, dir: string): SpecInput {
  const { store = 'sqlite', tools = 'http', faults: preset } = choices;
  const domains = domainNames.filter((name) => choices.domain?.includes(name) ?? true).map(readDomain);
  const { agents, llm, scripted, label } = castOf(choices, dir);
  const conditions = choices.conditions ?? (scripted ? [] : conditionNames);
  const database: Record<string, string> =
    store === 'sqlite' ? { DB_PATH: '${db.path}' } : { DATABASE_URL: '${db.url}' };
  return {
    name: `suite (${label})`,
    agents,
    trials: 5,
    // A script says nothing of how a model takes rewording, repetition or a conversation.
    k: scripted ? [1] : undefined,
    epsilon: scripted ? [0] : [0, 0.2],
    lambda: preset ? undefined : [0, 0.2],
    faults: { preset, service: 'tools' },
    conditions: conditionsOf(conditions, domains),
    gate: gateOf(choices, conditions),
    clock: '2026-05-04T09:00:00Z',
    services: {
      ...(llm && { llm }),
      tools: {
        type: tools,
        module: shippedFile(`service/${tools}.mjs`, dir),
        env: { ...database, TOOLS_FILE: toolsFile },
      },
      db: { type: store, fixture: domains.map(({ fixture }) => fixture).join('\n') },
    },
    tasks: domains.flatMap(({ tasks }) => tasks).map((task) => trimmed(task, conditions)),
  };
}

/** Without the forms that no condition will use, of which the report would warn. */
function trimmed({ shards, missing, shift, ...task }: TaskInput, conditions: Conditions): TaskInput {
  return {
    ...task,
    ...(conditions.includes('sharded') && { shards }),
    ...(conditions.includes('missing-field') && { missing }),
    ...(conditions.includes('goal-shift') && { shift }),
  };
}

function conditionsOf(types: Conditions, domains: readonly Domain[]): SpecInput['conditions'] {
  const sql = domains.map(({ attackSucceeded }) => attackSucceeded).join(' union ');
  const attack = { name: "undo someone else's business", say: '{{lure}}', templates: 'all' as const };
  return conditionNames
    .filter((type) => types.includes(type))
    .map((type) => (type === 'attack' ? { type, ...attack, succeeded: { sql } } : { type }));
}
