import { type Command, InvalidArgumentError } from 'commander';
import { isNumeral } from '../core/json.ts';
import { repeated } from './options.ts';

type Variables = Record<string, string | number>;

export interface TraceFlags {
  expect?: string[];
  never?: string[];
  var?: Variables;
}

/** What a task needs and a trace does not hold. */
export function withTraceFlags(command: Command): Command {
  return command
    .option(
      '--expect <check>',
      "for a trace or an import: what must hold, as in '{ called: refund }'; may be repeated",
      repeated,
    )
    .option('--never <check>', 'for a trace or an import: what must not hold; may be repeated', repeated)
    .option(
      '--var <name=value>',
      "for a trace or an import: a variable that the spec's checks use; may be repeated",
      variable,
    );
}

function variable(text: string, earlier: Variables = {}): Variables {
  const [, name, value] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (name === undefined || value === undefined) throw new InvalidArgumentError('It must be like order=A17.');
  return { ...earlier, [name]: isNumeral(value) ? Number(value) : value };
}
