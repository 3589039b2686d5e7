import { mkdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { asText, mapValues } from '../../core/json.ts';
import { hooksDir } from '../../core/package.ts';
import type { CommandLine, FileUse } from '../../core/schemas.ts';
import { expand, lookUp, type Scope, type Token, tokenize } from '../../core/template.ts';
import type { Launch } from './supervisor.ts';

/** Turns a spec's command into a program to start. No value is ever read by the shell as syntax. */
export function launchOf(command: CommandLine, scope: Scope, cwd: string, env: Launch['env']): Launch {
  const named = namedIn(command, scope);
  if (typeof command !== 'string') {
    const [program = '', ...args] = command.map((word) => expand(word, scope));
    return { program, args, cwd, env, named };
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
  return { program: '/bin/sh', args: ['-c', script], cwd, env: { ...env, ...values }, named };
}

/** Programs that only pass text on, and read all of it. `head` is not one: it breaks the pipe of a sound program. */
const filter = /^\s*(tee|cat|tail|jq|sed|awk|tr|cut|sort|uniq|grep)(\s|$)/;

/**
 * Makes a shell script that ends in a filter, as in `agent | tee log`, fail when any part of that pipe does.
 * /bin/sh may have no `pipefail`, so each part reports its exit code on a spare descriptor. 141 is SIGPIPE.
 */
export function withPipefail(launch: Launch): Launch {
  const pipes = pipesIn(scriptOf(launch) ?? '');
  const { parts = [], isPlain = false, end = '' } = pipes.pop() ?? {};
  const before = pipes.map((pipe) => pipe.parts.join('|') + pipe.end).join('');
  const endsEarly = parts.some((part) => /^\s*(head\b|grep\b.* -\w*[qm])/.test(part));
  if (!isPlain || end !== '' || endsEarly || parts.length < 2 || !filter.test(parts.at(-1) ?? ''))
    return launch;
  // In the middle of a pipe, a grep that finds nothing has not crashed.
  const counts = (part: string, at: number): boolean => at === parts.length - 1 || !/^\s*grep\b/.test(part);
  const pipe = parts
    .map((part, at) => `{ ( ${part} ) 8>&- 9>&-${counts(part, at) ? ' || echo $? >&8' : ''}; }`)
    .join(' | ');
  const checked = `{ { codes=$( { ${pipe}; } 8>&1 >&9 ); } 9>&1; for code in $codes; do [ $code = 141 ] || exit $code; done; }`;
  return { ...launch, args: launch.args.with(1, `${before} ${checked}`) };
}

/** The script, if the program is a shell that is given one. */
export function scriptOf({ program, args: [flag, script] }: Launch): string | undefined {
  return isShell(program) && flag === '-c' ? script : undefined;
}

/** One command, or several with `|` between them. */
interface Pipe {
  parts: string[];
  /** What parts it from the next: `;`, `&&` and the like. */
  end: string;
  /** Whether each part is a whole command, and the script does not look at the pipe's exit codes itself. */
  isPlain: boolean;
}

const keyword = /^\s*([{}!]|(if|then|elif|else|fi|for|while|until|do|done|esac|time)(?![\w-])|\w+\s*\(\))/;

/** A script's pipes, without its comments. Those in quotes or brackets are not looked into. */
export function pipesIn(whole: string): Pipe[] {
  if (/<<|PIPESTATUS|\besac\b|\[\[/.test(whole)) return [{ parts: [whole], end: '', isPlain: false }];
  let script = '';
  let isComment = false;
  for (const piece of whole.split(/(?<=\s)(?=#)|(?=\n)/)) {
    isComment = piece.startsWith('#') && (isComment || !quoteAtEnd(script));
    if (!isComment) script += piece;
  }
  script = script.replace(/(?<!\\);?\s*$/, '');

  const pipes: Pipe[] = [];
  let [parts, start]: [string[], number] = [[], 0];
  const marks = script.matchAll(/\\.|\$\{[^}]*\}|[<>][&|]|&>|\|\||\|\s*|&&|[;&\n]|$/gs);
  for (const { 0: mark, index } of marks) {
    if (mark !== '' && (/^([\\<>$]|&>)/.test(mark) || quoteAtEnd(script.slice(0, index)))) continue;
    parts.push(script.slice(start, index));
    start = index + mark.length;
    if (mark.trim() === '|') continue;
    pipes.push({ parts, end: mark, isPlain: !parts.some((part) => keyword.test(part)) });
    parts = [];
  }
  return pipes;
}

function isShell(program = ''): boolean {
  return /(^|\/)(ba|da|z)?sh$/.test(program);
}

export function expandAll(
  templates: Readonly<Record<string, string>> | undefined,
  scope: Scope,
): Record<string, string> {
  return mapValues(templates ?? {}, (template) => expand(template, scope));
}

/** The words of a command, any of which may be a file. */
export function filesInCommand(command: CommandLine | undefined): FileUse[] {
  return wordsOf(command ?? []).map((word) => ({
    path: ['command'],
    file: word.replace('${spec.dir}', '.'),
    guessed: true,
  }));
}

export function wordsOf(command: CommandLine): string[] {
  if (typeof command !== 'string') return command;
  const quoted = [...command.matchAll(/(["'])(.*?)\1/g)].flatMap(([, , text]) =>
    text?.includes(' ') ? [text] : [],
  );
  return [...command.split(/[\s'";&|<>()]+/), ...quoted];
}

/** A word that holds a task's text is left out: a task must not be able to open a file by mentioning it. */
function namedIn(command: CommandLine, scope: Scope): string[] {
  const isFixed = (token: Token): boolean =>
    token.type === 'text' || (token.type === 'reference' && /^(spec\.dir$|env\.)/.test(token.name));
  // In [sh, -c, SCRIPT] the last word is a command itself.
  const script = typeof command !== 'string' && isShell(command[0]) ? command.slice(1) : [];
  return [...wordsOf(command), ...script.flatMap(wordsOf)]
    .filter((word) => tokenize(word).every(isFixed))
    .map((word) => expand(word, scope).replace(/^-[\w-]+=/, ''));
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

const inherited = /^(PATH|LANG|LANGUAGE|LC_\w+|TZ)$/;

/**
 * The environment that every program of ours starts from: the user's path, locale and time zone, and
 * a home and a temporary folder of its own under `dir`. Keys in the user's shell are not in it.
 */
export function privateEnv(dir: string): Record<string, string> {
  const folders = { HOME: join(dir, 'home'), TMPDIR: join(dir, 'tmp') };
  for (const folder of Object.values(folders)) mkdirSync(folder, { recursive: true });
  const kept = Object.entries(process.env).flatMap(([name, value]): [string, string][] =>
    inherited.test(name) && value !== undefined ? [[name, value]] : [],
  );
  // In a new home, every `npx` would ask the registry for a newer npm, and that would be put down to the agent.
  return { ...Object.fromEntries(kept), ...folders, npm_config_update_notifier: 'false' };
}

type Variables = Readonly<Record<string, string>>;

/** Later variables win, but for NODE_OPTIONS and PYTHONPATH, which add up: each layer may have something to preload. */
export function mergeEnvironments(...layers: readonly Variables[]): Record<string, string> {
  const nodeOptions = layers.flatMap(({ NODE_OPTIONS }) => NODE_OPTIONS || []).join(' ');
  const path = pythonPath(layers.map(({ PYTHONPATH }) => PYTHONPATH).reverse());
  return Object.assign(
    {},
    ...layers,
    nodeOptions && { NODE_OPTIONS: nodeOptions },
    path && { PYTHONPATH: path },
  );
}

/** Joins lists of folders. Our hooks come first, since Python runs only the first `sitecustomize` that it finds. */
export function pythonPath(lists: readonly (string | undefined)[]): string {
  const folders = new Set(lists.flatMap((list) => (list ? list.split(delimiter) : [])));
  const hooks = join(hooksDir, 'python');
  return [...(folders.delete(hooks) ? [hooks] : []), ...folders].join(delimiter);
}
