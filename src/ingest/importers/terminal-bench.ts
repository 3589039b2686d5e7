import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import { count, some } from '../../core/text.ts';
import { anId, extra, extraNumber, extraText, isoTime, msBetween, parsePart, usageFrom } from './fields.ts';
import { fileAt } from './files/bytes.ts';
import { documentIn, valuesAt } from './files/json.ts';
import type { Importer, Result } from './importer.ts';
import { joined } from './names.ts';

// The results.json of a Terminal-Bench 1 run, or of one trial in it. Version 2 runs on Harbor.

const trialSchema = z.object({
  task_id: anId,
  instruction: extraText,
  is_resolved: z.boolean().nullish(),
  failure_mode: extraText,
  parser_results: extra(z.record(z.string(), z.string())),
  total_input_tokens: extraNumber,
  total_output_tokens: extraNumber,
  trial_started_at: extraText,
  agent_started_at: extraText,
  agent_ended_at: extraText,
});

const metadataSchema = z.object({ agent_name: extraText, model_name: extraText }).catch({});

const metadataBeside = (file: string): string => join(dirname(file), 'run_metadata.json');

export const terminalBench: Importer = {
  format: 'terminal-bench',
  name: 'Terminal-Bench',
  repeatsByFile: true,
  recognises: ({ has }) =>
    has('results.*.task_id', 'results.*.is_resolved') ||
    has('task_id', 'is_resolved', 'trial_name', 'failure_mode'),
  // Each task's folder holds its trials again, one file each. Another run would have results of its own at its top.
  owns: ({ has }, folder) => !has('results') || !existsSync(join(folder, 'results.json')),
  async *read(inputs, { note }) {
    const names = new Set<string | undefined>();
    for (const { file } of inputs) names.add(await agentOf(file));
    const [agent, ...others] = [...names].filter((name) => name !== undefined);
    if (agent && others.length > 0)
      note(
        `The files count as repeats of one agent, though their metadata names ${some([agent, ...others])}. If those differ, use "seatrial compare".`,
      );
    let undecided = 0;
    let ungraded = 0;
    for (const input of inputs) {
      const { file } = input;
      let position = 0;
      for await (const { value } of valuesAt(input, [input.has('results') ? 'results.*' : ''])) {
        const trial = parsePart(trialSchema, value, {
          file,
          part: `result ${++position}`,
          tool: 'Terminal-Bench',
        });
        const result = resultOf(trial);
        if (typeof trial.is_resolved !== 'boolean' && result.outcome === 'failed') undecided++;
        if (result.outcome === 'errored') ungraded++;
        yield { ...result, file, agent: others.length > 0 ? undefined : agent };
      }
    }
    if (ungraded > 0)
      note(
        `The tests timed out or could not be read in ${count(ungraded, 'trial')}. Each is errored, where Terminal-Bench's leaderboard counts a failure.`,
      );
    if (undecided > 0)
      note(
        `${count(undecided, 'trial')} ended with no verdict. Each counts as a failure, as on Terminal-Bench's leaderboard.`,
      );
  },
};

async function agentOf(file: string): Promise<string | undefined> {
  if (!existsSync(metadataBeside(file))) return undefined;
  const { agent_name, model_name } = metadataSchema.parse(await documentIn(fileAt(metadataBeside(file))));
  return joined(agent_name, model_name);
}

function resultOf(trial: z.infer<typeof trialSchema>): Omit<Result, 'file'> {
  const { failure_mode: mode = 'none', parser_results: tests = {} } = trial;
  const failing = Object.keys(tests).filter((name) => tests[name] !== 'passed');
  const reasons = [
    mode === 'none' || mode === 'unset' ? [] : `The trial ended with ${mode}.`,
    failing.length > 0 ? `${count(failing.length, 'test')} did not pass: ${some(failing)}.` : [],
  ].flat();
  const graderBroke = typeof trial.is_resolved !== 'boolean' && /^(parse_error|test_timeout)$/.test(mode);
  return {
    task: trial.task_id,
    input: trial.instruction,
    outcome: trial.is_resolved ? 'passed' : graderBroke ? 'errored' : 'failed',
    severity: /agent_|_length_|llm_/.test(mode) ? 'bounded' : null,
    reason: reasons.join(' ') || undefined,
    startedAt: isoTime(trial.trial_started_at),
    resources: { durationMs: msBetween(trial.agent_started_at, trial.agent_ended_at) },
    usage: usageFrom({ input: trial.total_input_tokens, output: trial.total_output_tokens }, undefined),
  };
}
