import type { Paraphrased } from '../core/paraphrased.ts';
import { clipped, count, inert, some } from '../core/text.ts';
import { sum } from '../measure/arithmetic.ts';
import { usageItems } from './document/phrases.ts';
import { oneLine, page } from './layout.ts';
import { led } from './led.ts';
import { penFor, type Style } from './style.ts';

/** What `paraphrase` did, for a terminal. */
export function renderParaphrased(result: Paraphrased, style: Style): string {
  const pen = penFor(style);
  const { file, model, written, kept, removed, wordless } = result;
  const total = sum(written.map(({ paraphrases }) => paraphrases.length));
  const bare = written.filter(({ paraphrases }) => paraphrases.length === 0).flatMap(({ tasks }) => tasks);
  const warn = (text: string): string[] => led(pen.yellow('Warning'), text, pen);
  return page([
    ...written.map(({ tasks, input, paraphrases, rejected }) => [
      ...led(pen.bold(oneLine(some(tasks), 40)), input, pen),
      ...paraphrases.flatMap((text) => led(`  ${pen.green('✓')}`, text, pen)),
      ...rejected.flatMap(({ text, reason }) =>
        led(`  ${pen.red('✗')}`, `${clipped(text, 200)} (it ${reason})`, pen),
      ),
    ]),
    [
      ...(bare.length > 0
        ? warn(`Every draft for ${some(bare)} was rejected. Try again, or write some yourself.`)
        : []),
      ...(wordless.length > 0
        ? warn(`The input of ${some(wordless)} is only placeholders, so it has no words to change.`)
        : []),
    ],
    [
      ...(written.length > 0 ? [pen.dim([inert(model), ...usageItems(result.usage)].join(' · '))] : []),
      ...(kept > 0 ? [`Kept the paraphrases of ${count(kept, 'input')}.`] : []),
      ...(removed.length > 0 ? [`Removed ${count(removed.length, 'stale entry', 'stale entries')}.`] : []),
      total > 0
        ? `Wrote ${count(total, 'paraphrase')} to ${inert(file)}. Read them before you commit it.`
        : 'Wrote no new paraphrase.',
    ],
  ]);
}
