import { dirname, join, relative, resolve } from 'node:path';
import { type AgentOptions, agentKindOf } from '../../agents/index.ts';
import { namesIn } from '../../core/paths.ts';
import type { CommandLine, FileUse } from '../../core/schemas.ts';
import { parseSpecifier } from '../../core/user-code.ts';
import { filesInCommand } from '../../env/sandbox/command-line.ts';
import { importedCode } from '../../spec/code.ts';
import type { LoadedSpec } from '../../spec/spec.ts';

type Files = Pick<LoadedSpec, 'code' | 'dir'>;

const script = /\.[cm]?[jt]sx?$/;
const specName = /^seatrial\b.*\.(ya?ml|json)$/;

/** Absolute paths of an agent's own code: what the spec names, and what that imports. */
export function sourcesOf(agent: AgentOptions, loaded: Files): string[] {
  const named = codeAmong(agentKindOf(agent).files(agent), loaded);
  return [...named, ...importsOf(named, loaded)];
}

/**
 * What a sandboxed agent must not see: the spec's own hidden files, the specs beside it, and the scripts that checks
 * run. Code that an agent itself is made of is shown, as when one file exports both the agent and a check.
 */
export function hiddenFromAgents(
  loaded: LoadedSpec,
  checkCommands: readonly CommandLine[],
  sources: readonly string[],
): string[] {
  const folder = loaded.file ? dirname(resolve(loaded.file)) : loaded.dir;
  const specs = namesIn(folder).flatMap((name) => (specName.test(name) ? join(folder, name) : []));
  const scripts = codeAmong(checkCommands.flatMap(ownFilesOf), loaded);
  // A check is shown only the hidden files that it names, so one that another imports must stay in sight.
  const needed = [...sources, ...scripts.flatMap((file) => importsOf([file], loaded))];
  return [
    ...loaded.hidden.filter((file) => !(script.test(file) && sources.includes(file))),
    ...specs,
    ...scripts.filter((file) => !needed.includes(file)),
  ];
}

/** A check starts in `${trial.dir}`, so it names its own files by `${spec.dir}`. Any other is the agent's work. */
function ownFilesOf(command: CommandLine): FileUse[] {
  const text = [command].flat().join(' ');
  return filesInCommand(command).filter(({ file }) => text.includes(`\${spec.dir}${file.slice(1)}`));
}

function codeAmong(uses: readonly FileUse[], { code, dir }: Files): string[] {
  const files = uses.map(({ file }) => resolve(dir, parseSpecifier(file).file));
  return [...new Set(files)].filter((file) => relative(dir, file) in code);
}

function importsOf(files: readonly string[], { dir }: Files): string[] {
  const code = Object.fromEntries(files.map((file) => [relative(dir, file), '']));
  return Object.keys(importedCode({ code, dir })).map((name) => resolve(dir, name));
}
