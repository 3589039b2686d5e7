import type { AgentOptions } from '../agents/index.ts';
import type { Place, SpecPath } from '../core/errors.ts';
import type { Pin } from '../core/faults.ts';
import type { Judge } from '../core/judge.ts';
import { tokenize } from '../core/template.ts';
import { clipped } from '../core/text.ts';
import type { Variable } from '../core/variable.ts';
import type { ContainerOptions } from '../env/containers/options.ts';
import type { WorkspaceOptions } from '../env/services/workspace/options.ts';
import type { FaultSetting } from '../gateway/faults/mix.ts';
import type { CheckKind } from '../grade/checks/check.ts';
import { type Check, describeCheck, kindOf } from '../grade/checks/check.ts';
import type { Conversation } from './conversation-schema.ts';
import type { Origin } from './mistakes.ts';
import type { Kinds } from './plugin.ts';
import type { ParsedSpec, ParsedTask, SpecInput } from './schema.ts';
import type { Solution } from './solution-schema.ts';
import type { Under } from './under.ts';

export type NamedCheck = Check & { name: string };

export interface Task extends Conversation {
  id: string;
  /** A template. */
  input: string;
  /** Templates too: its own, or those of the file beside the spec. */
  paraphrases?: string[];
  vars: Record<string, Variable>;
  tags: string[];
  /** The task's own. Those of the spec apply too. */
  expect: NamedCheck[];
  never: NamedCheck[];
  /** True if an agent that does nothing should pass. In place of the spec's. */
  nothingToDo?: boolean;
  /** By service, in the order they are applied. */
  fixtures: Record<string, string[]>;
  /** In place of the spec's. */
  workspace?: WorkspaceOptions;
  /** Over the spec's. */
  sandbox?: ContainerOptions;
  /** In place of the agent's. */
  timeout?: string;
  solution?: Solution;
  /** Present on a regression task, even one with no fault. */
  pin?: Pin[];
  under?: Under;
  trials?: number;
}

/** A spec that has been checked, with its tasks read and its short forms spelt out. Plain JSON. */
export interface Spec
  extends Omit<ParsedSpec, 'name' | 'agent' | 'agents' | 'tasks' | 'expect' | 'never' | 'faults'> {
  name: string;
  agents: Record<string, AgentOptions>;
  tasks: Task[];
  expect: NamedCheck[];
  never: NamedCheck[];
  faults: { burstiness: number; use: FaultSetting[] };
  /** True if each task's `solution` is run in place of the agent. */
  solving?: true;
}

/** A spec with all that is needed to run it. */
export interface LoadedSpec {
  spec: Spec;
  kinds: Kinds;
  /** Null for a spec given as an object. */
  file: string | null;
  /** The folder that its paths start from. */
  dir: string;
  /** SHA-256 of each file that it names. */
  code: Record<string, string>;
  /** Absolute paths of the files that hold or give away the answers, which a sandboxed agent must not see. */
  hidden: string[];
  /** True under a debugger, whose breakpoints are in the agent's real files and not in a copy. @internal */
  inPlace?: boolean;
  judges?: Judge[];
  /** What every report must say of the files beside it. */
  notes?: string[];
  placeOf(path: SpecPath): Place;
}

/**
 * Gives a spec in TypeScript its types.
 *
 * @example
 * export default defineSpec({
 *   agent: { command: ['node', 'agent.mjs'] },
 *   tasks: [{ id: 'sum', input: 'What is 2 + 2?', expect: [{ answer: true, contains: '4' }] }],
 * });
 */
export function defineSpec(spec: SpecInput): SpecInput {
  return spec;
}

/** Some of a task's keys, and where they were written. */
export interface Layer extends Origin {
  task: ParsedTask;
}

/** A task, and the layers it was made of: its own keys, over any that the spec gives every row of a file. */
export interface WrittenTask {
  task: Omit<Task, 'expect' | 'never'> & { expect: Check[]; never: Check[] };
  own: Layer;
  layers: Layer[];
}

/**
 * Gives each check a name that no other check of its task has. A name made from a check keeps its
 * `{{variables}}`, so the same check in many tasks is reported as one.
 */
export function nameChecks(
  checks: readonly Check[],
  kinds: readonly CheckKind[],
  taken: Set<string>,
): NamedCheck[] {
  return checks.map((check) => {
    const stem = check.name ?? clipped(describeCheck(check, kindOf(check, kinds)), 100);
    let name = stem;
    for (let copy = 2; taken.has(name); copy++) name = `${stem} (${copy})`;
    taken.add(name);
    return { ...check, name };
  });
}

/** A task's input with its variables filled in and nothing perturbed. References stay as they were written. */
export function cleanInput({ input, vars }: Task): string {
  return tokenize(input)
    .map((token) => {
      if (token.type === 'text') return token.text;
      return token.type === 'variable' ? (vars[token.name]?.text ?? '') : `\${${token.name}}`;
    })
    .join('');
}
