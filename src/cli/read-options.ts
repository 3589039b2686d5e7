import type { Command } from 'commander';
import type { ReadOptions } from '../index.ts';
import { number, repeated } from './options.ts';

type ColumnRole = keyof NonNullable<ReadOptions['columns']>;

const columns: Record<ColumnRole, string> = {
  task: "the task's id",
  outcome: 'pass or fail',
  score: 'partial credit',
  agent: 'the agent or model',
  trial: 'the number of the repeat',
  cost: 'the cost in dollars',
  time: 'the time taken',
  confidence: "the agent's confidence",
  tags: "the task's tags",
};

export type ReadFlags = Omit<ReadOptions, 'columns'> & { with?: string[] } & {
  [Role in ColumnRole as `${Role}Column`]?: string;
};

/** For a command whose RUN can be another tool's file. */
export function withReadFlags(command: Command): Command {
  command
    .optionsGroup("Options for another tool's results:")
    .option(
      '--threshold <score>',
      "the lowest score that passes, whatever the file's own verdict (default: only 1 passes)",
      number,
    )
    .option('--scorer <name>', 'read only this scorer (default: each, as an agent of its own)');
  for (const [role, holds] of Object.entries(columns))
    command.option(`--${role}-column <name>`, `the table's column for ${holds}`);
  return command.optionsGroup('Options:');
}

/** For a command that takes one RUN, which may be spread over several files. */
export function withMoreFiles(command: Command): Command {
  return withReadFlags(command).option(
    '--with <file>',
    'another file of the same results; may be repeated',
    repeated,
  );
}

export function filesOf(location: string, flags: ReadFlags): string[] {
  return [location, ...(flags.with ?? [])];
}

export function readOptions(flags: ReadFlags): ReadOptions {
  const { threshold, scorer } = flags;
  const named = (Object.keys(columns) as ColumnRole[]).flatMap((role) => {
    const name = flags[`${role}Column`];
    return name === undefined ? [] : [[role, name]];
  });
  return {
    ...(threshold !== undefined && { threshold }),
    ...(scorer !== undefined && { scorer }),
    ...(named.length > 0 && { columns: Object.fromEntries(named) }),
  };
}
