import type { FileUse } from '../core/file-use.ts';
import { asText, mapValues } from '../core/json.ts';
import type { CommandLine } from '../core/schemas.ts';
import { expand, lookUp, type Scope, tokenize } from '../core/template.ts';
import type { Launch } from './supervisor.ts';

/** Turns a spec's command into a program to start. No value is ever read by the shell as syntax. */
export function launchOf(command: CommandLine, scope: Scope, cwd: string, env: Launch['env']): Launch {
  if (typeof command !== 'string') {
    const [program = '', ...args] = command.map((word) => expand(word, scope));
    return { program, args, cwd, env };
  }
  const values: Record<string, string> = {};
  let script = '';
  for (const token of tokenize(command)) {
    if (token.type === 'text') script += token.text;
    else {
      const name = `SEATRIAL_VALUE_${Object.keys(values).length + 1}`;
      values[name] = asText(lookUp(token, scope));
      script += readVariable(name, quoteAtEnd(script));
    }
  }
  return { program: '/bin/sh', args: ['-c', script], cwd, env: { ...env, ...values } };
}

export function expandAll(
  templates: Readonly<Record<string, string>> | undefined,
  scope: Scope,
): Record<string, string> {
  return mapValues(templates ?? {}, (template) => expand(template, scope));
}

/** The words of a command, any of which may be a file. */
export function filesInCommand(command: CommandLine | undefined): FileUse[] {
  const words = typeof command === 'string' ? command.split(/[\s'";&|<>()]+/) : (command ?? []);
  return words.map((word) => ({ path: ['command'], file: word.replace('${spec.dir}', '.'), guessed: true }));
}

/** Shell text that gives the variable's value as one word, from inside the given quote. */
function readVariable(name: string, quote: string | undefined): string {
  if (quote === '"') return `\${${name}}`;
  return quote === "'" ? `'"\${${name}}"'` : `"\${${name}}"`;
}

/** The quote that is open at the end of a script. Quoting starts afresh inside `$(…)`. */
function quoteAtEnd(script: string): string | undefined {
  const open: string[] = [];
  for (let at = 0; at < script.length; at++) {
    const character = script.charAt(at);
    const inside = open.at(-1);
    if (character === inside) open.pop();
    else if (inside === "'") continue;
    else if (character === '\\') at++;
    else if (character === '(' && (inside !== '"' || script[at - 1] === '$')) open.push(')');
    else if (character === '"' || character === '`' || (character === "'" && inside !== '"'))
      open.push(character);
  }
  return open.at(-1);
}
