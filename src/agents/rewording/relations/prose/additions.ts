import type { Draft } from '../relation.ts';

/** `text` after a new sentence, which later relations leave alone. Code and lists keep the start of their line. */
export function introduced(text: string, sentence: string, draft: Draft): string {
  const shown = draft.reveal(text);
  const space = draft.language === 'ja' ? '' : ' ';
  const gap = /^\p{L}/u.test(shown) && !shown.trimEnd().includes('\n') ? space : '\n\n';
  // The full stop stays in sight, so that what follows still opens a sentence.
  return `${draft.protect(sentence.slice(0, -1))}${sentence.slice(-1)}${gap}${text}`;
}
