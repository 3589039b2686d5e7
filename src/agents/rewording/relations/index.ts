import { casing } from './casing.ts';
import { correction } from './correction.ts';
import { currency } from './currency.ts';
import { dateFormat } from './date-format.ts';
import { distractor } from './distractor.ts';
import { locale } from './locale.ts';
import type { Relation } from './relation.ts';
import { relativeDate } from './relative-date.ts';
import { reorder } from './reorder.ts';
import { splitMerge } from './split-merge.ts';
import { synonym } from './synonym.ts';
import { timeFormat } from './time-format.ts';
import { typo } from './typo.ts';
import { unit } from './unit.ts';

export type { Draft, Relation, Value } from './relation.ts';

export const relations: readonly Relation[] = [
  dateFormat,
  timeFormat,
  currency,
  locale,
  unit,
  casing,
  typo,
  synonym,
  relativeDate,
  reorder,
  splitMerge,
  distractor,
  correction,
];
