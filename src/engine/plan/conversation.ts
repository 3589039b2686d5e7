import { cuesIn } from '../../agents/users/asking.ts';
import type { Fact, Line, Part, Script } from '../../agents/users/script.ts';
import { tokenize } from '../../core/template.ts';
import type { Condition } from '../../core/trial.ts';
import type { Facts } from '../../spec/conversation-schema.ts';
import { changedBy, variablesIn } from '../../spec/shift.ts';
import type { LoadedSpec, Task } from '../../spec/spec.ts';
import { conditionMet } from '../../spec/under.ts';
import { type InputPiece, inputText, type PlannedInput, planInput } from './input.ts';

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

/** Room for answers to questions, beyond the messages that are scripted. */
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

  /** `label` gives each message draws of its own. */
  function line(template: string, label: string, vars = task.vars, epsilon = draw.epsilon): Line<Text> {
    const message = {
      id: `${task.id}\n${label}`,
      input: template,
      vars,
      tags: [],
      expect: [],
      never: [],
      fixtures: {},
    };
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
  return {
    ...planInput(loaded, opening === undefined ? task : { ...task, input: opening, paraphrases: [] }, draw),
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
