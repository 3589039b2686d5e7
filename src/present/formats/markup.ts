import { escapeControls } from '../../core/text.ts';

/** XML or HTML that is safe to place in a document. Text becomes markup only by being escaped. */
export interface Markup {
  source: string;
}

type Content = string | number | Markup | readonly Content[];

const entities: Record<string, string> = {
  '&': '&amp;',
  '<': '&lt;',
  '>': '&gt;',
  '"': '&quot;',
  "'": '&#39;',
};

/** Beside control characters, XML 1.0 forbids U+FFFE, U+FFFF and half a surrogate pair. */
const FORBIDDEN = /[\uFFFE\uFFFF\p{Cs}]/gu;

/** A template whose values are escaped, unless they are markup already. */
export function markup(parts: TemplateStringsArray, ...values: Content[]): Markup {
  return { source: parts.map((part, i) => part + sourceOf(values[i] ?? '')).join('') };
}

function sourceOf(content: Content): string {
  if (typeof content === 'number') return String(content);
  if (typeof content !== 'string')
    return 'source' in content ? content.source : content.map(sourceOf).join('');
  return content
    .split('\n')
    .map(escapeControls)
    .join('\n')
    .replace(FORBIDDEN, '\uFFFD')
    .replace(/[&<>"']/g, (character) => entities[character] ?? character);
}
