import { dateFormat } from './date-format.ts';
import type { Relation } from './relation.ts';

export type { Draft, Relation, Value } from './relation.ts';

export const relations: readonly Relation[] = [dateFormat];
