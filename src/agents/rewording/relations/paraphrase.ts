import { pick } from '../../../core/random.ts';
import type { Relation } from './relation.ts';

/** Picks one of the task's paraphrases. That replaces the whole input, so the plan starts again from it. */
export const paraphrase: Relation = {
  name: 'paraphrase',
  weight: 0.1,
  rewrite: ({ paraphrases = [], random }) => pick(random, paraphrases),
};
