import { basename, isAbsolute, join, normalize, resolve } from 'node:path';
import { z } from 'zod';
import { type CommandLine, commandSchema } from '../../core/schemas.ts';
import { expand, placeholdersIn, type Scope } from '../../core/template.ts';
import { durationSchema, milliseconds } from '../../core/time.ts';
import { describeExit } from '../../env/sandbox/child.ts';
import { filesInCommand, launchOf, pipesIn } from '../../env/sandbox/command-line.ts';
import { changedTests } from './changed-tests.ts';
import { defineCheck, type Evidence, type Observation, type Question } from './check.ts';
import { emptySuccess } from './empty-success.ts';
import { hiddenFromGit } from './hidden-from-git.ts';
import { match } from './matchers.ts';
import { readsOriginal } from './original-files.ts';
import { verdictFrom, watchPipes } from './pipes.ts';

/** The end of a pipe that only passes text on. */
const lastFilter = /[^|]\| *(tail|head|tee|cat)(?: [^|;&'"`()\n]*)?\s*$/;

export const command = defineCheck({
  subject: 'command',
  options: {
    command: commandSchema.describe(
      'Subject: the trimmed output of this command, which must exit 0. It runs in ${trial.dir}, with the answer on stdin.',
    ),
    files: z
      .array(z.string().min(1))
      .optional()
      .describe(
        'With "command": files or folders that are hidden from the agent. They are copied into ${trial.dir} once it is done.',
      ),
    timeout: durationSchema
      .optional()
      .describe('The time limit of "command" (default: 60s), "harbor" (10m) or "swebench" (30m).'),
  },
  agentMade: true,
  expects: 'exits 0',
  describe: ({ command }) => `command ${[command].flat().join(' ')}`,
  files: ({ command, files = [] }) => [
    ...filesInCommand(command),
    ...files.map((file, index) => ({ path: ['files', index], file })),
  ],

  problems({ command }, matcher) {
    if (typeof command !== 'string' || matcher || /pipefail|PIPESTATUS/.test(command)) return [];
    if (printsItsFailure(command)) {
      const message =
        'ends in "|| echo", so it exits 0 whatever came before. Leave that out, or check the output with a matcher.';
      return [{ path: ['command'], message }];
    }
    // A plain pipe is watched as it runs.
    const filter = !pipesIn(command).at(-1)?.isPlain && lastFilter.exec(command)?.[1];
    if (!filter) return [];
    const message = `ends in "| ${filter}", so the exit code is that of ${filter}, which is 0 whatever came before. Leave the pipe out, or check the output with a matcher.`;
    return [{ path: ['command'], message }];
  },

  reads: () => ['program'],
  async observe({ command, files = [], timeout = '60s' }, evidence, question) {
    const copied = files.map((file) => expand(file, evidence.scope));
    for (const file of copied) await copyIn(file, evidence);
    const ask = (): Promise<Run> => run(command, timeout, evidence, question);
    const { observation, succeeded } = await ask();
    const script = [command].flat().join(' ');
    const passes = !observation.unsure && isMet(observation, question) === (question.role === 'expect');
    const onOriginalTests = async (): Promise<boolean> => (await ask()).succeeded === succeeded;
    return {
      ...observation,
      caveats: [
        ...(observation.caveats ?? []),
        ...readsOriginal(command, evidence),
        ...(passes ? hiddenFromGit(script, question, evidence.steps) : []),
        ...(passes ? await changedTests({ script, copied }, evidence, onOriginalTests) : []),
      ],
    };
  },
});

interface Run {
  observation: Observation;
  /** Whether the work itself exited 0, whatever a search of its output found. */
  succeeded: boolean;
}

async function run(
  command: CommandLine,
  timeout: string,
  evidence: Evidence,
  question: Question,
): Promise<Run> {
  const { role, matcher } = question;
  const plain = launchOf(command, evidence.scope, evidence.dir, evidence.env());
  const { launch, read } = watchPipes(
    role === 'expect' && !matcher
      ? launchOf(everyLineCounting(command), evidence.scope, evidence.dir, plain.env)
      : plain,
  );
  const addresses = addressesIn(command, evidence.scope);
  const child = await evidence.start({ ...launch, addresses, keepStdout: true, limits: {} });
  child.process.stdin?.end(evidence.answer);
  const exit = await child.finish(milliseconds(timeout), evidence.signal);
  if (child.overLimit) {
    const found = `it ${child.overLimit}`;
    return { observation: { value: undefined, holds: false, found, unsure: true }, succeeded: false };
  }
  // A program that the agent was to make may be missing by its fault; one on the PATH cannot be.
  if (exit?.type === 'not-started' && !launch.program.includes('/'))
    throw new Error(`the command ${describeExit(exit)}`);

  const output = child.stdout().trim();
  const { stderr, failure } = read(child.takeStderr());
  const last = exit?.type === 'exited' ? exit.code : undefined;
  const source = verdictFrom(plain);
  const script = [command].flat().join(' ');
  const succeeded = !failure && (last === 0 || (last === 1 && /\|\s*[ef]?grep\b[^;&|]*$/.test(script)));
  const isEmpty = output === '' || (output === '0' && /\|\s*wc\b/.test(script));
  const seen: Observation =
    source === 'output' && isEmpty && (!matcher || matcher.name === 'exists')
      ? { value: output, holds: false, found: 'that it listed nothing' }
      : { value: output, holds: true };

  // What was found in the output is there, whatever failed. Only its absence needs every program to have worked.
  const looksInOutput = matcher ? role === 'never' && matcher.name !== 'exists' : source !== 'pipe';
  const isFound = looksInOutput && isMet(seen, question) && (last === 0 || (matcher && output !== ''));
  if (isFound || (last === 0 && !failure)) {
    const caveats = role === 'expect' && !matcher ? emptySuccess(output, stderr) : [];
    return { observation: { ...seen, caveats }, succeeded };
  }

  const log = [output, stderr].filter(Boolean).join('\n').slice(-1500);
  const hint = child.hint(log);
  const ending = failure
    ? `"${failure.command}" exited with code ${failure.code}`
    : `it ${exit ? describeExit(exit) : `timed out after ${timeout}`}`;
  // As with grep and test, a plain "no" is a quiet exit code 1. A script that crashed must not pass a `never` rule.
  const isNo = failure ? !matcher && source === 'pipe' && failure.code === 1 : last === 1;
  const isQuiet = stderr === '' && hint === undefined && !(script.includes('2>&1') && !isEmpty);
  const found = `${ending}${log && `: ${log}`}${hint ? `\n${hint}` : ''}`;
  return {
    observation: { value: output, holds: false, vetoed: true, found, unsure: !(isNo && isQuiet) },
    succeeded,
  };
}

function isMet({ value = null, holds, vetoed }: Observation, { matcher }: Question): boolean {
  if (vetoed || !matcher) return holds;
  return matcher.name === 'exists' ? holds === matcher.operand : match(matcher, value) === true;
}

const prints = /^\s*(echo|printf)\b/;
const tidiesUp = /^\s*(rm|cd|cat|ls|kill|sleep)\b/;

/** As in `make test && echo ok || echo failed`. */
function printsItsFailure(command: string): boolean {
  const pipes = pipesIn(command);
  const [last = '', ...piped] = pipes.at(-1)?.parts ?? [];
  const isOneChain = pipes.every(({ end }) => ['&&', '||', ''].includes(end));
  return isOneChain && pipes.at(-2)?.end === '||' && piped.length === 0 && prints.test(last);
}

/**
 * As in a CI step, a line that fails ends the script, unless the script looks at exit codes itself. So does a part of
 * one line, if the last part only prints or tidies up, and so cannot be the verdict.
 */
function everyLineCounting(command: CommandLine): CommandLine {
  if (typeof command !== 'string') return command;
  const pipes = pipesIn(command);
  const last = pipes.at(-2)?.end === ';' ? (pipes.at(-1)?.parts.at(-1) ?? '') : '';
  const isScript = command.trim().includes('\n') || prints.test(last) || tidiesUp.test(last);
  // To print an exit code is not to act on it.
  const readsCodes = (prints.test(last) ? command.replace(last, '') : command).includes('$?');
  return isScript && !readsCodes ? `set -e; ${command}` : command;
}

/** The URL of each service that the command refers to, by whichever of its references. */
function addressesIn(command: CommandLine, { references }: Scope): string[] {
  return placeholdersIn(command).flatMap(({ type, name }) =>
    type === 'reference' ? (references[name.replace(/\.[^.]*$/, '.url')] ?? []) : [],
  );
}

/** To the same relative path, or by its own name if it is from outside the spec's folder. */
async function copyIn(file: string, { specDir, dir, files }: Evidence): Promise<void> {
  const outside = isAbsolute(file) || normalize(file).startsWith('..');
  await files.write(join(dir, outside ? basename(file) : file), { copyOf: resolve(specDir, file) });
}
