import { tokenize } from '../core/template.ts';
import type { Task } from './spec.ts';

/** A task's input with its variables filled in and nothing perturbed. References stay as they were written. */
export function cleanInput({ input, vars }: Task): string {
  return tokenize(input)
    .map((token) => {
      if (token.type === 'text') return token.text;
      return token.type === 'variable' ? (vars[token.name]?.text ?? '') : `\${${token.name}}`;
    })
    .join('');
}
