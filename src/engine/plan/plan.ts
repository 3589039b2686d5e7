import { checkRules } from '../../analysis/gate/check-rules.ts';
import { unpassable, unpriced } from '../../analysis/gate/feasible.ts';
import { plannedRules, type RuleName } from '../../analysis/gate/rule-names.ts';
import { InputError } from '../../core/errors.ts';
import type { Json } from '../../core/json.ts';
import type { Design } from '../../core/run.ts';
import { placeholdersIn } from '../../core/template.ts';
import { traitsOf } from '../../env/services/index.ts';
import { ownModelTraits } from '../../env/services/model/own/options.ts';
import { conversationKeys } from '../../spec/conversation-schema.ts';
import { Mistakes } from '../../spec/mistakes.ts';
import type { LoadedSpec, Spec } from '../../spec/spec.ts';
import { designOf, unreachableLevels } from './design.ts';
import type { Overrides } from './overrides.ts';
import { attackNotes, attackWarnings, plannedCount } from './trials.ts';

/** What a run would take, going by an earlier one. */
export interface Estimate {
  /** The earlier run's folder, and how many of its trials this rests on. */
  from: string;
  trials: number;
  usd: number | null;
  /** The agents' own time, shared among the trials that run at once. */
  durationMs: number | null;
  /** If the budget is too small for the plan: sentences on what it covers, and on what that can decide. */
  withinBudget: string[];
}

/** What a run would do, known before anything is spent. */
export interface Plan {
  name: string;
  design: Design & { seed: number };
  /** Those that the report will have for certain. */
  rules: RuleName[];
  /** How many in all. */
  trials: number;
  /** Whether they call a real model, which may cost money. */
  metered: boolean;
  /** What every report of the run will say. */
  notes: string[];
  /** What would make the run tell less than its spec suggests. */
  warnings: string[];
  /** Null with no earlier run to go by. */
  estimate: Estimate | null;
}

export function planOf(loaded: LoadedSpec, overrides: Overrides): Plan {
  const { spec } = loaded;
  const { design, notes } = designOf(loaded, overrides);
  refuseOversized(design);
  refuseUnknownRules(loaded, overrides);
  if (design.untilDecided && design.gate.length + design.never.length === 0 && !design.pinned) {
    throw new InputError(
      '--until-decided needs a gate to decide, and the spec has no rule. Add one under "gate".',
    );
  }
  const services = [...Object.values(traitsOf(spec.services)), ...ownModelTraits(spec.models)];
  const ids = new Set(design.tasks.map(({ id }) => id));
  const levels = [...new Set(design.cells.map(({ epsilon }) => epsilon))].filter((level) => level > 0);
  return {
    name: spec.name,
    design,
    rules: plannedRules(design, false),
    trials: plannedCount(design),
    metered: services.some(({ metered }) => metered),
    notes: [...services.flatMap((service) => service.notes ?? []), ...notes, ...attackNotes(spec, design)],
    estimate: null,
    warnings: [
      ...unpassable(design),
      ...statelessAgentWarnings(spec),
      ...attackWarnings(spec),
      ...(Object.values(spec.services).some(({ type }) => type === 'model') ? [] : unpriced(design)),
      ...unreachableLevels(
        loaded,
        spec.tasks.filter(({ id }) => ids.has(id)),
        design.seed,
        levels,
      ),
    ],
  };
}

/**
 * A rule about a level, a k or an agent that neither the spec nor the command line has is a mistake.
 * One that a flag has only left out of this run is not: the gate calls it inconclusive.
 */
function refuseUnknownRules(loaded: LoadedSpec, overrides: Overrides): void {
  const { gate } = loaded.spec;
  if (gate.length === 0) return;
  const asked = checkRules(gate, designOf(loaded, { ...overrides, quick: false }).design).map(({ path }) =>
    path.join(),
  );
  const mistakes = new Mistakes();
  for (const { path, message } of checkRules(gate, designOf(loaded, {}).design)) {
    if (asked.includes(path.join())) mistakes.add(loaded.placeOf(path), message);
  }
  mistakes.throwIfAny();
}

// A run's header names every task, and its report holds a summary of every trial.
const mostTasks = 200_000;
const mostTrials = 10_000_000;

function refuseOversized(design: Design): void {
  for (const [amount, most, what, fix] of [
    [design.tasks.length, mostTasks, 'tasks', 'Split them over several specs'],
    [plannedCount(design), mostTrials, 'trials', 'Lower "trials", or choose fewer cells or tasks'],
  ] as const) {
    if (amount > most)
      throw new InputError(
        `this run would have ${amount.toLocaleString('en-US')} ${what}, and the limit is ${most.toLocaleString('en-US')}. ${fix}.`,
      );
  }
}

/** A sentence for each served agent that has no way to tie the turns of a conversation together. */
function statelessAgentWarnings({ agents, tasks }: Spec): string[] {
  if (!tasks.some((task) => conversationKeys.some((key) => task[key]))) return [];
  return Object.entries(agents).flatMap(([name, agent]) => {
    const isTold = placeholdersIn(agent as Json).some((each) => ['messages', 'trial.id'].includes(each.name));
    return agent.body === undefined || agent.preset || isTold
      ? []
      : `The agent "${name}" gets only the latest message of a conversation. Put \${messages} or \${trial.id} in its "body".`;
  });
}
