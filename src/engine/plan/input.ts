import { type InputPart, perturb } from '../../agents/rewording/perturb.ts';
import { paraphrase } from '../../agents/rewording/relations/paraphrase.ts';
import type { Relation } from '../../agents/rewording/relations/relation.ts';
import { cuesIn } from '../../agents/users/asking.ts';
import type { Fact, Line, Part, Script } from '../../agents/users/script.ts';
import { seededRandom } from '../../core/random.ts';
import { literal, lookUp, type Scope, tokenize } from '../../core/template.ts';
import type { Condition, Perturbation } from '../../core/trial.ts';
import type { Facts } from '../../spec/conversation-schema.ts';
import { changedBy, variablesIn } from '../../spec/shift.ts';
import { cleanInput, type LoadedSpec, type Task } from '../../spec/spec.ts';
import { conditionMet } from '../../spec/under.ts';

/** Text, or a `${reference}` that is only known once the trial's services are up. */
export type InputPiece = string | { reference: string };

interface PlannedInput {
  input: InputPiece[];
  perturbations: Perturbation[];
}

/** A task's input at one level of perturbation. The draws leave out the agent and λ, so all of those get the same words. */
export function planInput(
  { spec, kinds }: LoadedSpec,
  task: Task,
  draw: { seed: number; epsilon: number; repeat: number; context?: string },
): PlannedInput {
  const { paraphrases = [] } = task;
  const used = kinds.relations.filter(({ name }) => spec.perturb.use?.includes(name) ?? true);
  const others = used.filter(({ name }) => name !== paraphrase.name);
  const restating = paraphrases.length > 0 ? used.find(({ name }) => name === paraphrase.name) : undefined;
  const clock = spec.clock?.replace(/^[\d-]+$/, '$&T00:00:00Z') ?? null;

  function planned(template: string, epsilon: number, relations: Relation[], stream: string): PlannedInput {
    const random = seededRandom(stream, draw.seed, task.id, draw.repeat);
    const { context } = draw;
    const { parts, perturbations } = perturb(partsOf(template, task), {
      epsilon,
      context,
      random,
      relations,
      clock,
    });
    return {
      input: parts.map(({ text, reference }) => (reference === undefined ? text : { reference })),
      perturbations,
    };
  }
  if (!restating) return planned(task.input, draw.epsilon, others, 'perturb');

  // Paraphrasing is drawn like any other relation. If it is drawn while enough weight is left, the other relations
  // start again from the paraphrase.
  let chosen: string | undefined;
  const choosing: Relation = {
    ...restating,
    rewrite(draft) {
      chosen = restating.rewrite({ ...draft, paraphrases });
      return undefined;
    },
  };
  const plain = planned(task.input, draw.epsilon, [...others, choosing], 'perturb');
  if (chosen === undefined) return plain;
  const { name: relation, weight } = restating;
  const { input, perturbations } = planned(chosen, draw.epsilon - weight, others, 'paraphrased');
  const [before, after] = [cleanInput(task), cleanInput({ ...task, input: chosen })];
  return { input, perturbations: [{ relation, weight, before, after }, ...perturbations] };
}

function partsOf(template: string, { vars }: Task): InputPart[] {
  return tokenize(template).map((token) => {
    if (token.type === 'text') return { text: token.text };
    if (token.type === 'reference') return { text: `\${${token.name}}`, reference: token.name };
    const variable = vars[token.name];
    return { text: variable?.text ?? '', variable };
  });
}

/** The input as one text. Without a scope, references stay as they were written. */
export function inputText({ input }: PlannedInput, scope?: Scope): string {
  const fill = (name: string): string =>
    scope ? String(lookUp({ type: 'reference', name }, scope)) : `\${${name}}`;
  return input.map((piece) => (typeof piece === 'string' ? piece : fill(piece.reference))).join('');
}

type Text = InputPiece[];

export interface PlannedMessages extends PlannedInput {
  /** What the user may say after the input. Absent from a trial of one turn. */
  conversation?: Script<Text>;
}

interface Draw {
  seed: number;
  epsilon: number;
  repeat: number;
  condition: Condition;
}

/** One message of a conversation, as a task to perturb. `label` gives it draws of its own. */
function messageOf({ id, vars }: Task, input: string, label: string): Task {
  return { id: `${id}\n${label}`, input, vars, tags: [], expect: [], never: [], fixtures: {} };
}

/** A message that a model wrote during the trial, perturbed as a scripted one would be. */
export function perturbMessage(
  loaded: LoadedSpec,
  task: Task,
  { text, turn }: { text: string; turn: number },
  draw: Omit<Draw, 'condition'>,
): Line {
  const planned = planInput(loaded, messageOf(task, literal(text), `played ${turn}`), draw);
  return { text: inputText(planned), perturbations: planned.perturbations };
}

/** Extra turns for answering the agent's questions, beyond the scripted messages. */
const spareTurns = 10;

/** All that the user may say in a trial. Each message is perturbed on its own, at the trial's ε. */
export function planMessages(loaded: LoadedSpec, task: Task, draw: Draw): PlannedMessages {
  const condition = conditionMet(task, draw);
  const shards = condition === 'sharded' ? task.shards : undefined;
  const missing = condition === 'missing-field' ? task.missing : undefined;
  const shift = condition === 'goal-shift' ? task.shift : undefined;
  const { turns = [], user } = task;
  if (!shards && !missing && !shift && !user && turns.length === 0) return planInput(loaded, task, draw);

  const context = tokenize(task.input)
    .flatMap((token) => (token.type === 'text' ? token.text : []))
    .join(' ');

  function line(template: string, label: string, vars = task.vars, epsilon = draw.epsilon): Line<Text> {
    const message = messageOf({ ...task, vars }, template, label);
    const { input, perturbations } = planInput(loaded, message, { ...draw, epsilon, context });
    return { text: input, perturbations };
  }
  // A table's row may leave a column empty, for a task with fewer turns than others.
  const isSaid = (template: string): boolean =>
    inputText({ input: line(template, '', task.vars, 0).text, perturbations: [] }).trim() !== '';
  const [opening = missing?.input, ...laterShards] = shards?.filter(isSaid) ?? [];

  function part(vars: Task['vars']): Part<Text> {
    const plain = (template: string): Text => line(template, '', vars, 0).text;
    const valuesIn = (template: string): Task['vars'][string][] =>
      variablesIn(template).flatMap((name) => vars[name] ?? []);
    const fact = ([name, { say, when }]: [string, Facts[string]]): Fact<Text> => ({
      ...line(say, `fact ${name}`, vars),
      name,
      cues: when ?? cuesIn(name),
      values: valuesIn(say).map(({ text }) => text),
      withheld: Object.hasOwn(missing?.facts ?? {}, name),
    });
    return {
      turns: [...laterShards, ...turns]
        .filter(isSaid)
        .map((template, index) => line(template, `turn ${index}`, vars)),
      facts: Object.entries({ ...user?.facts, ...missing?.facts })
        .filter(([, { say }]) => isSaid(say))
        .map(fact),
      ...(user?.service && { role: { goal: [], mentions: [], briefedBy: user.service } }),
      ...(user?.goal && {
        role: {
          goal: plain(user.goal),
          ...(user.persona && { persona: plain(user.persona) }),
          // A typed value has many spellings, so only a plain one can be looked for.
          mentions: valuesIn(user.goal).flatMap(({ type, text }) =>
            type === 'plain' && /^\S+$/.test(text) ? text : [],
          ),
        },
      }),
    };
  }

  const first = part(task.vars);
  const newVars = { ...task.vars, ...(shift && changedBy(shift, task.vars)) };
  // A briefed user writes its own first message, so the task's input only describes the task.
  const epsilon = user?.service ? 0 : draw.epsilon;
  const asked = opening === undefined ? task : { ...task, input: opening, paraphrases: [] };
  return {
    ...planInput(loaded, asked, { ...draw, epsilon }),
    conversation: {
      ...first,
      maxTurns: (user?.maxTurns ?? 1 + first.turns.length + spareTurns) + (shift ? 1 : 0),
      ...(shift && {
        shift: {
          ...line(shift.say, 'shift', newVars),
          turn: shift.turn,
          after: shift.after,
          part: part(newVars),
        },
      }),
    },
  };
}
