import type { Outcome } from '../../../core/trial.ts';

const spellings: Record<Outcome | 'unscored', string> = {
  passed:
    'true t pass passed passing yes y success successful succeeded ok correct right resolved solved c ✓ ✔ ✅ wahr vrai verdadero verdadeiro vero waar истина',
  failed:
    'false f fail failed failing failure no n ko incorrect wrong unresolved unsolved unsuccessful timeout timedout i ✗ ✘ ✖ ❌ falsch faux falso onwaar ложь',
  errored: 'error errored err exception infraerror',
  unscored:
    'na n/a #n/a <na> nan null none nil - – — ? \\n skip skipped pending unscored ungraded unknown notrun cancelled canceled',
};

const meanings = new Map(
  Object.entries(spellings).flatMap(([meaning, words]) =>
    words.split(' ').map((word) => [word, meaning as Outcome | 'unscored']),
  ),
);

/** What a word means as an outcome, in English or as a spreadsheet in another language writes TRUE and FALSE. */
export function meaningOf(cell: string): Outcome | 'unscored' | undefined {
  if (cell === '') return 'unscored';
  // Most cells of a long table are numbers, or words that need no folding.
  if (/^\d/.test(cell)) return undefined;
  return (
    meanings.get(cell) ??
    meanings.get(
      cell
        .normalize('NFKC')
        .toLowerCase()
        .replace(/[\s_]|(?<=\p{L})\.$|\uFE0F|^[✓✔✅✗✘❌]\uFE0F?(?=\s*\p{L})/gu, ''),
    )
  );
}

export const isBlank = (cell: string): boolean => meaningOf(cell) === 'unscored';
