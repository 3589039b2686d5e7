import { dirname, join } from 'node:path';
import { mapValues } from '../core/json.ts';
import { packageDir } from '../core/package.ts';
import type { Run } from '../core/run.ts';
import { type RunOptions, runAt } from '../engine/run/run.ts';
import { readDocument } from '../spec/files/document.ts';
import type { SpecInput } from '../spec/schema.ts';

export interface DemoOptions extends Omit<RunOptions, 'dir'> {
  /** The base URL of a real Chat Completions API, in place of the script. Its key is read from OPENAI_API_KEY. */
  upstream?: string;
  /** The model to ask there. Alone, it means OpenAI's API. */
  model?: string;
}

const demoSpecFile = join(packageDir, 'examples/refund-desk/seatrial.yaml');

/**
 * Runs the bundled refund desk. The run goes to `.seatrial/runs/` in the working folder.
 *
 * @example
 * console.log(renderReport(report(await demo()), { colour: false, width: 100 }));
 */
export async function demo({ upstream, model, ...options }: DemoOptions = {}): Promise<Run> {
  if (upstream === undefined && model === undefined) return runAt('.', demoSpecFile, options);
  const spec = (await readDocument(demoSpecFile)).value as unknown as SpecInput;
  const llm = {
    type: 'model' as const,
    upstream: upstream ?? 'https://api.openai.com/v1',
    apiKey: process.env.OPENAI_API_KEY || !upstream ? '${env.OPENAI_API_KEY}' : undefined,
  };
  const agents = mapValues(spec.agents ?? {}, (agent) => ({
    ...agent,
    timeout: '3m',
    env: { ...agent.env, ...(model && { MODEL: model }) },
  }));
  // Only the clean cell, the top of each axis and the condition, since these trials cost money.
  return runAt(
    '.',
    { ...spec, agents, services: { ...spec.services, llm } },
    { quick: true, ...options, dir: dirname(demoSpecFile) },
  );
}
