import { lstatSync, mkdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { InputError } from '../../core/errors.ts';
import type { CommandLine } from '../../core/schemas.ts';
import { literal } from '../../core/template.ts';
import { listed } from '../../core/text.ts';
import { specNames } from '../../spec/spec-file.ts';
import { type Language, languageOf } from './language.ts';
import { javascriptStarter } from './starter/javascript.ts';
import { pythonStarter } from './starter/python.ts';

export interface InitOptions {
  /** The agent, to run once and watch. Its calls are real. A list runs directly, a string through the shell. */
  command?: string | readonly string[];
  /** What to ask it, on stdin and in `${input}`. */
  input?: string;
  /** For a command that serves a web app: the path that takes a message. Default: it is looked for. */
  url?: string;
  /** Of the small project, and of the examples in a spec's comments. Default: that of the command, or the folder. */
  language?: Language;
  /** Where the command runs and the files go. Default: the working folder. */
  dir?: string;
  /** The command's environment. Default: this process's. */
  env?: Readonly<Record<string, string | undefined>>;
  /** Called before the command starts, with a sentence for the user. */
  onNotice?(notice: string): void;
  /** Ends the command. Nothing is written, and `init` rejects. */
  signal?: AbortSignal;
}

export interface InitResult {
  /** The files written, with the spec first. */
  files: string[];
  warnings: string[];
}

const starters = {
  javascript: { files: javascriptStarter, agent: { file: 'agent.mjs', command: 'node agent.mjs' } },
  python: { files: pythonStarter, agent: { file: 'agent.py', command: 'python agent.py' } },
};
const specFile = 'seatrial.yaml';
const defaultInput = 'Hello. What can you do?';
const notice =
  "Running the command once, with your environment and no sandbox. Its calls are real: they reach the services they name, and a model's may cost money.";

/**
 * Writes a spec from one watched run of a command, or a small working project if there is none. No file is overwritten.
 *
 * @example
 * const { files, warnings } = await init({ command: ['python', 'agent.py'], input: 'Refund order A17.' });
 */
export async function init(options: InitOptions = {}): Promise<InitResult> {
  const { command = [], input, url, dir = '.', env = process.env } = options;
  const language = options.language ?? languageOf(command, dir, env);
  const { files: starterFiles, agent } = starters[language];
  if (url !== undefined && !(url.startsWith('/') && command.length > 0))
    throw new InputError(
      '--url takes a path in the app that the command serves, as in: seatrial init --url /chat -- npm start',
    );
  if (input !== undefined && command.length === 0)
    throw new InputError(
      `an input needs a command to give it to, as in: seatrial init --input Hello -- ${agent.command}`,
    );
  if (input?.trim() === '') throw new InputError('the input is empty. Say what to ask the agent.');
  const names = command.length > 0 ? [specFile] : Object.keys(starterFiles);
  // A spec in another form counts too: the new one would be found first, and hide it.
  const otherSpecs = specNames.filter((name) => name !== specFile);
  const present = [...names, ...otherSpecs].filter((name) =>
    lstatSync(join(dir, name), { throwIfNoEntry: false }),
  );
  if (present.length > 0) {
    const advice = present.includes(agent.file)
      ? ` To test that agent: seatrial init -- ${agent.command}`
      : '';
    throw new InputError(
      `${resolve(dir)} already has ${listed(present)}, and init overwrites nothing. Use another folder.${advice}`,
    );
  }

  mkdirSync(dir, { recursive: true });
  const { contents, warnings } =
    command.length > 0
      ? await watched(command, { ...options, language })
      : { contents: starterFiles, warnings: [] };
  for (const [name, text] of Object.entries(contents)) writeFileSync(join(dir, name), text, { flag: 'wx' });
  return { files: Object.keys(contents).map((name) => join(dir, name)), warnings };
}

async function watched(
  given: string | readonly string[],
  {
    input = defaultInput,
    url,
    language,
    dir = '.',
    env = process.env,
    onNotice,
    signal = new AbortController().signal,
  }: InitOptions,
): Promise<{ contents: Record<string, string>; warnings: string[] }> {
  const [{ draftSpec }, { watch }] = await Promise.all([import('./draft.ts'), import('./watch.ts')]);
  // An argument that is the input must follow the task, or every trial would be asked the same thing.
  const template = (word: string): string =>
    word === input
      ? '${input}'
      : word
          .replace(/\$\{PORT\}(?!\w)/g, '$$PORT')
          .split('${input}')
          .map(literal)
          .join('${input}');
  const command: CommandLine = typeof given === 'string' ? template(given) : given.map(template);
  const set = Object.entries(env).flatMap(([name, value]) => (value === undefined ? [] : [[name, value]]));
  const watching = { command, input, url, dir: resolve(dir), env: Object.fromEntries(set), signal };
  onNotice?.(notice);
  const { text, recordings, warnings } = draftSpec(watching, await watch(watching), language);
  return { contents: { [specFile]: text, ...recordings }, warnings };
}
