import { asText, type Json } from '../../src/core/json.ts';
import { escapeControls } from '../../src/core/text.ts';

/** With control characters spelt out, but for line breaks and tabs, so that none can hide or reorder text. */
export function visible(text: string): string {
  return text.replace(/\r\n/g, '\n').replace(/[^\n\t]+/g, escapeControls);
}

const TOKEN = /"(?:[^"\\]|\\.)*"?|\{\s*\}|\[\s*\]|[{}[\],:]|[^\s"{}[\],:]+/gs;
const DEEPEST = 24;

/** Indents text that looks like JSON. It is not parsed, so long numbers keep their digits and a cut body still reads. */
export function indented(text: string): string {
  if (!/^\s*(\{\s*"|\[\s*[{["\d])/.test(text)) return text;
  let depth = 0;
  const line = (): string => `\n${'  '.repeat(Math.min(DEEPEST, Math.max(0, depth)))}`;
  let afterWord = false;
  return (text.match(TOKEN) ?? [])
    .map((token) => {
      const gap = afterWord ? ' ' : '';
      afterWord = !/^[{}[\],:]$/.test(token);
      if (afterWord) return gap + token;
      if ('{['.includes(token)) depth++;
      if ('}]'.includes(token)) depth--;
      return token === ':' ? ': ' : '}]'.includes(token) ? line() + token : token + line();
    })
    .join('');
}

export function pretty(value: Json): string {
  return indented(asText(value));
}

/** Only for Seatrial's own words. An error or a reason may begin with a path or a name, whose case matters. */
export function sentence(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
