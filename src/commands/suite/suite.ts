import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { stringify } from 'yaml';
import { InputError, messageOf } from '../../core/errors.ts';
import type { Run } from '../../core/run.ts';
import { type RunOptions, run } from '../../engine/run/run.ts';
import { loadSpec } from '../../spec/load.ts';
import { parseChoices, type SuiteChoices, withoutSecrets } from './choices.ts';
import { composeSuite } from './compose.ts';

export interface SuiteOptions extends SuiteChoices, Omit<RunOptions, 'agent' | 'dir' | 'quick' | 'task'> {
  /** Where the spec is written, and where your agent's paths start from. Default: the working folder. */
  dir?: string;
}

const heading =
  '# Written by "seatrial suite". It is an ordinary spec: edit it, rename it, or give it to "seatrial run".\n';

/**
 * Writes the shipped suite as a spec, and gives its path. The file is named after its content, so other choices
 * never overwrite the spec that an earlier run is replayed from.
 *
 * @example
 * const weaknesses = await probe(await writeSuite({ module: './agent.ts', domain: ['travel'] }));
 */
export async function writeSuite(options: SuiteOptions = {}): Promise<string> {
  const { dir = '.', onWarning } = options;
  const spec = composeSuite(withoutSecrets(parseChoices(options)), resolve(dir));
  // Validate first, so that a mistake in the options leaves no file behind.
  await loadSpec(spec, dir, { keyless: options.queue !== undefined });
  const text =
    heading +
    stringify(spec, { aliasDuplicateObjects: false, blockQuote: 'literal', lineWidth: 0, version: '1.1' });
  const file = join(dir, `suite-${createHash('sha256').update(text).digest('hex').slice(0, 6)}.yaml`);
  if (existsSync(file)) {
    if (readFileSync(file, 'utf8').replaceAll('\r\n', '\n') !== text)
      onWarning?.(
        `${file} has been edited, and is used as it stands. Delete it to run the suite as shipped.`,
      );
    return file;
  }
  try {
    writeFileSync(file, text);
  } catch (error) {
    throw new InputError(
      `the suite's spec cannot be written: ${messageOf(error)}. Run this in a folder of your own.`,
    );
  }
  return file;
}

/**
 * Runs the shipped suite on your agent, or on your model with a shipped agent.
 *
 * @example
 * const { agents } = report(await suite({ command: ['python', 'agent.py'], tools: 'mcp', quick: true }));
 */
export async function suite(options: SuiteOptions = {}): Promise<Run> {
  return run(await writeSuite(options), options);
}
