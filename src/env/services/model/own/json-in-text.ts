import { isObject, type Json, parseJson } from '../../../../core/json.ts';

/** Each try reads on to the end, so a long reply of nothing but braces needs a limit. */
const mostTries = 50;

/** The JSON that a model meant as its reply: all of it, or else its last whole object, past any thinking, prose or fence. */
export function jsonInText(reply: string): Json | undefined {
  const whole = parseJson(reply);
  if (whole !== undefined) return whole;
  const text = withoutThinking(reply);
  let found: Json | undefined;
  let start = text.indexOf('{');
  for (let tries = 0; start >= 0 && tries < mostTries; tries++) {
    const end = closingOf(text, start);
    // What lies inside an object that was cut off is a part of the reply, and must not pass for the whole.
    if (end === undefined && /^\{\s*"/.test(text.slice(start))) return undefined;
    const value = end === undefined ? undefined : parseJson(text.slice(start, end));
    if (isObject(value)) found = value;
    start = text.indexOf('{', end ?? start + 1);
  }
  return found;
}

/** Open models served with no parser for it leave their reasoning in the text, at times with no opening tag. */
export function withoutThinking(text: string): string {
  return text
    .replace(/^.*<\/think>/s, '')
    .replace(/^\s*<think>.*/s, '')
    .trim();
}

function closingOf(text: string, start: number): number | undefined {
  let depth = 0;
  for (const { 0: token, index } of text.slice(start).matchAll(/"(?:[^"\\]|\\.)*"|[{}]/gs)) {
    if (token === '{') depth++;
    if (token === '}' && --depth === 0) return start + index + 1;
  }
  return undefined;
}
