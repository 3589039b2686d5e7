import { type InputPart, perturb } from '../../agents/rewording/perturb.ts';
import { paraphrase } from '../../agents/rewording/relations/paraphrase.ts';
import type { Relation } from '../../agents/rewording/relations/relation.ts';
import { seededRandom } from '../../core/random.ts';
import { lookUp, type Scope, tokenize } from '../../core/template.ts';
import type { Perturbation } from '../../core/trial.ts';
import { cleanInput } from '../../spec/clean-input.ts';
import type { LoadedSpec, Task } from '../../spec/spec.ts';

/** Text, or a `${reference}` that is only known once the trial's services are up. */
export type InputPiece = string | { reference: string };

export interface PlannedInput {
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

  // It takes its turn like any relation. If that comes while there is room, the others start again on its words.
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
