import { resolve } from 'node:path';
import { z } from 'zod';
import { isObject, parseJson } from '../../core/json.ts';
import { textMapSchema } from '../../core/schemas.ts';
import { expand } from '../../core/template.ts';
import { clipped } from '../../core/text.ts';
import { containerSchema } from '../../env/containers/options.ts';
import type { Files } from '../../env/environment.ts';
import { expandAll } from '../../env/sandbox/command-line.ts';
import { defineCheck, type Evidence, type Observation } from './check.ts';
import { command } from './command.ts';
import { endOf, requireContainer, runTestScript } from './test-script.ts';

const script = '/tests/test.sh';
const logs = '/logs/verifier';
/** The first that is there counts. */
const rewardFiles = [`${logs}/reward.json`, `${logs}/reward.txt`];

export const harbor = defineCheck({
  subject: 'harbor',
  options: {
    harbor: z
      .string()
      .min(1)
      .describe(
        "Subject: the reward that a Harbor task's tests give, from this folder with its test.sh. With no matcher, the reward must be 1 or more.",
      ),
    env: textMapSchema.optional().describe('With "harbor": environment variables for the tests.'),
    offline: z
      .boolean()
      .optional()
      .describe(
        'With "harbor" and true: the tests need no network, so their failure stands even if they were refused a host.',
      ),
    container: containerSchema
      .extend({
        artifacts: z
          .array(z.string().min(1))
          .describe("The files and folders that it gets from the agent's container."),
      })
      .optional()
      .describe(
        'With "harbor": a container of their own for the tests, with the keys of a task\'s "sandbox".',
      ),
    timeout: command.options.timeout,
  },
  expects: 'a reward of 1',
  describe: () => "Harbor's reward",
  files: ({ harbor: folder }) => [{ path: ['harbor'], file: folder }],
  reads: () => ['program'],
  async observe({ harbor: folder, container, ...options }, evidence) {
    requireContainer(evidence);
    const { artifacts = [], ...keys } = container ?? {};
    const own = container && (await evidence.checkContainer?.(keys, artifacts));
    try {
      const place = { ...evidence, ...own };
      // An image that was made for the tests has them already.
      if (!(own && (await own.files.read(script))))
        await place.files.write('/tests', {
          copyOf: resolve(evidence.specDir, expand(folder, evidence.scope)),
        });
      return await runTests(options, place);
    } finally {
      await own?.stop();
    }
  },
});

async function runTests(
  { env, offline, timeout = '10m' }: { env?: Record<string, string>; offline?: boolean; timeout?: string },
  evidence: Evidence,
): Promise<Observation> {
  const { files, scope, refusedHosts = [] } = evidence;
  // This also makes the folder. The agent may have left a reward of its own there.
  await files.write(`${logs}/test-stdout.txt`, { content: '' });
  for (const file of rewardFiles) await files.remove(file);
  const earlier = refusedHosts.length;
  const options = { timeout, env: expandAll(env, scope), proxied: !offline };
  const log = await runTestScript(script, options, evidence);
  const reward = await rewardIn(files);
  // A script that could not install its test runner writes a reward of 0, whatever the agent did.
  const refused = offline ? [] : [...new Set(refusedHosts.slice(earlier))];
  if ((reward ?? 0) < 1 && refused.length > 0)
    throw new Error(
      `the tests failed after they were refused the network, so they say nothing of the agent. Add to the spec: network: { allow: ${JSON.stringify(refused)} }`,
    );
  if (reward === undefined) throw new Error(`the tests wrote no reward in ${logs}${endOf(log)}`);
  const holds = reward >= 1;
  return { value: reward, holds, found: `a reward of ${reward}${holds ? '' : endOf(log)}` };
}

/** Of several rewards, the one named `reward`, or else the least. */
async function rewardIn(files: Files): Promise<number | undefined> {
  for (const path of rewardFiles) {
    const text = (await (await files.read(path))?.content())?.toString().trim();
    if (text === undefined) continue;
    const given = path.endsWith('.json') ? parseJson(text) : text === '' ? undefined : Number(text);
    const rewards = isObject(given) ? ('reward' in given ? [given.reward] : Object.values(given)) : [given];
    const numbers = rewards.map((each) => (typeof each === 'boolean' ? Number(each) : each));
    if (numbers.length > 0 && numbers.every(Number.isFinite)) return Math.min(...(numbers as number[]));
    throw new Error(`${path} holds no number: ${JSON.stringify(clipped(text, 200))}`);
  }
  return undefined;
}
