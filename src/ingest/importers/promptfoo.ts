import { z } from 'zod';
import { InputError, suggest } from '../../core/errors.ts';
import { asText, type JsonObject } from '../../core/json.ts';
import { count } from '../../core/text.ts';
import type { CheckResult, Outcome } from '../../core/trial.ts';
import { anyJson, extra, extraNumber, extraText, parsePart, usageFrom } from './fields.ts';
import { type Input, placeWhere } from './files/input.ts';
import { valuesAt } from './files/json.ts';
import type { Importer, ReadOptions, Result } from './importer.ts';
import { distinctNames, fingerprint, taskNamed } from './names.ts';
import { scoresFrom } from './scorers.ts';

/** Where the rows are: in `eval -o FILE.json`, in what `evaluate()` returns, and in `-o FILE.jsonl`. */
const places = ['results.results.*', 'results.outputs.*', 'results.*', ''];

function placeIn(input: Input): string | undefined {
  return placeWhere(
    input,
    places,
    (has) => has('success') && ['promptIdx', 'gradingResult', 'namedScores', 'prompt.raw'].some(has),
  );
}

export const promptfoo: Importer = {
  format: 'promptfoo',
  name: 'promptfoo',
  namesScorers: true,
  recognises: (input) => placeIn(input) !== undefined,
  async *read(inputs, { scorer, threshold, note }) {
    let cached = 0;
    for (const input of inputs) {
      const { file } = input;
      const { agents, tasks, metrics } = await survey(input);
      if (scorer !== undefined && !metrics.has(scorer))
        throw new InputError(`no assertion has the metric "${scorer}". ${suggest(scorer, [...metrics])}`, {
          file,
        });
      for await (const row of rowsOf(input)) {
        if (row.response?.cached) cached++;
        const result = {
          ...resultOf(row, { scorer, threshold }),
          file,
          agent: agents.get(columnOf(row)) || undefined,
          task: tasks.get(testOf(row)) ?? '',
        };
        if (scorer === undefined || result.outcome === 'errored') yield result;
        else
          yield {
            ...result,
            outcome: undefined,
            reason: undefined,
            score: scoresFrom(Object.entries(row.namedScores ?? {})).get(scorer)?.score,
          };
      }
    }
    if (cached > 0)
      note(
        `${count(cached, 'response')} came from promptfoo's cache. A cached answer is no new trial: for true repeats, run with --no-cache.`,
      );
  },
};

async function* rowsOf(input: Input): AsyncGenerator<Row> {
  let position = 0;
  for await (const { value } of valuesAt(input, [placeIn(input) ?? '']))
    yield parsePart(rowSchema, value, { file: input.file, part: `result ${++position}`, tool: 'promptfoo' });
}

/** Names each agent, which is a provider with a prompt, and each task, so that none shares its name with another. */
async function survey(
  input: Input,
): Promise<Record<'agents' | 'tasks', Map<string, string>> & { metrics: Set<string> }> {
  const agents = new Map<string, (string | undefined)[]>();
  const tasks = new Map<string, (string | undefined)[]>();
  const metrics = new Set<string>();
  for await (const row of rowsOf(input)) {
    const { provider, prompt, promptIdx = 0, testCase, repeatGroupId } = row;
    const label = prompt?.label ?? prompt?.display;
    agents.set(columnOf(row), [
      provider?.label || provider?.id,
      label && taskNamed(label),
      `#${promptIdx + 1}`,
    ]);
    if (!tasks.has(testOf(row))) {
      const vars = taskNamed(varsOf(row)).trim();
      const description = testCase?.description;
      tasks.set(testOf(row), [
        description || vars,
        vars,
        `#${fingerprint(testCase?.assert ?? null)}`,
        repeatGroupId,
      ]);
    }
    for (const name of Object.keys(row.namedScores ?? {})) metrics.add(name);
  }
  return { agents: named(agents), tasks: named(tasks), metrics };
}

function named(things: Map<string, (string | undefined)[]>): Map<string, string> {
  const names = distinctNames([...things.values()]);
  return new Map([...things.keys()].map((key, at) => [key, names[at] ?? '']));
}

function columnOf({ provider, prompt, promptIdx }: Row): string {
  return JSON.stringify([provider?.id, provider?.label, promptIdx ?? prompt?.label ?? prompt?.display]);
}

/** `testIdx` is no help: each repeat of a test has its own. */
function testOf(row: Row): string {
  const { repeatGroupId, testCase } = row;
  return repeatGroupId ?? fingerprint([testCase?.description ?? null, varsOf(row), testCase?.assert ?? null]);
}

/** Without those that promptfoo adds, which differ between repeats. */
function varsOf({ testCase, vars }: Row): JsonObject {
  const all = Object.entries(testCase?.vars ?? vars ?? {});
  return Object.fromEntries(
    all.filter(([name]) => !/^(__|_conversation$|sessionId$)/.test(name)),
  ) as JsonObject;
}

// `EvaluateResult` in promptfoo's src/types/index.ts, as versions 2 and 3 of its output have it.

const varsSchema = extra(z.record(z.string(), anyJson));

const tokensSchema = extra(
  z.object({
    prompt: extraNumber,
    completion: extraNumber,
    completionDetails: extra(z.object({ reasoning: extraNumber, cacheReadInputTokens: extraNumber })),
  }),
);

const componentSchema = z.object({
  pass: z.boolean(),
  reason: extraText,
  assertion: extra(z.object({ type: z.string(), metric: extraText, value: anyJson, weight: extraNumber })),
  metadata: extra(z.object({ graderError: anyJson })),
  /** On a set of assertions, whose members are also listed after it. */
  componentResults: anyJson,
});

const rowSchema = z.object({
  id: extraText,
  success: z.boolean(),
  score: extraNumber,
  namedScores: extra(z.record(z.string(), anyJson)),
  /** 1: an assertion failed, or its grader broke. 2: the provider or promptfoo broke. */
  failureReason: extraNumber,
  /** Set for both of those. */
  error: extraText,
  gradingResult: extra(
    z.object({
      reason: extraText,
      metadata: componentSchema.shape.metadata,
      componentResults: extra(z.array(componentSchema)),
    }),
  ),
  provider: extra(z.object({ id: extraText, label: extraText })),
  prompt: extra(z.object({ raw: extraText, label: extraText, display: extraText })),
  promptIdx: extraNumber,
  repeatGroupId: extraText,
  testCase: extra(
    z.object({ description: extraText, vars: varsSchema, assert: anyJson, threshold: extraNumber }),
  ),
  vars: varsSchema,
  response: extra(z.object({ output: anyJson, cached: extra(z.boolean()), tokenUsage: tokensSchema })),
  latencyMs: extraNumber,
  cost: extraNumber,
});

type Row = z.infer<typeof rowSchema>;

type Component = z.infer<typeof componentSchema>;

function resultOf(row: Row, options: ReadOptions): Omit<Result, 'file' | 'task'> {
  const { id, error, gradingResult, response, latencyMs } = row;
  const graderError = graderErrorIn(row, options);
  const outcome = graderError ? 'errored' : outcomeOf(row);
  const { prompt, completion, completionDetails: details } = response?.tokenUsage ?? {};
  const counts = {
    input: prompt,
    output: completion,
    reasoning: details?.reasoning,
    cacheRead: details?.cacheReadInputTokens,
  };
  return {
    uid: id,
    outcome,
    score: outcome && row.score,
    reason: graderError ?? (outcome ? (error ?? gradingResult?.reason) : 'The test has no assertions.'),
    input: row.prompt?.raw,
    answer: response?.output === undefined ? null : asText(response.output),
    checks: checksOf(row),
    resources: { durationMs: latencyMs ?? null },
    usage: usageFrom(counts, row.cost),
  };
}

/** promptfoo passes a test that asserts nothing. Nothing was checked, so here it is unscored. */
function outcomeOf({ success, failureReason, error, gradingResult }: Row): Outcome | undefined {
  if (success) return gradingResult?.reason === 'No assertions' ? undefined : 'passed';
  const broke = failureReason ? failureReason === 2 : error !== undefined && !gradingResult;
  return broke ? 'errored' : 'failed';
}

/** Assertions that ask a model or a service, and what they give as their reason when it breaks. */
const asksService =
  /llm-rubric|model-graded|factuality|g-eval|relevance|context-|similar|classifier|moderation|select-best|webhook|rubric|redteam|^(not-)?pi$/;
const serviceError =
  /^(API (call )?error|Error (parsing output|calling)|Could not (perform remote grading|extract JSON|parse)|No (output|embedding)$|Embedding not found|Unknown error fetching|Webhook error|Moderation API error|\S+ produced (a )?malformed response)/;
/** A script that throws may just be refusing the agent's output. With these errors, it is the script that is broken. */
const scriptError =
  /^(Custom function threw error|\w+ code execution failed):.*?( is not defined|Cannot find module|ModuleNotFoundError|ImportError|ENOENT)/s;

/** Only recent versions set `graderError`, and not for every kind of assertion. */
function hasBroken({ metadata, assertion, reason = '', componentResults }: Component): boolean {
  if (componentResults) return false;
  if (metadata?.graderError) return true;
  return (asksService.test(assertion?.type ?? '') && serviceError.test(reason)) || scriptError.test(reason);
}

/** Why the row's grade means nothing. A test that needs all of its assertions, and truly failed one, has still failed. */
function graderErrorIn(
  { success, gradingResult, testCase }: Row,
  { scorer, threshold }: ReadOptions,
): string | undefined {
  const all: Component[] = gradingResult?.componentResults ?? [{ pass: success, ...gradingResult }];
  const counted = all.filter(({ assertion }) =>
    scorer === undefined ? assertion?.weight !== 0 : assertion?.metric === scorer,
  );
  const broken = counted.find(hasBroken);
  const isByScore =
    (scorer ?? threshold ?? testCase?.threshold) !== undefined || all.some((each) => each.componentResults);
  const hasFailed = !success && !isByScore && counted.some((each) => !each.pass && !hasBroken(each));
  return broken && !hasFailed ? `The grader broke: ${broken.reason ?? 'it gave no reason'}` : undefined;
}

function checksOf({ gradingResult }: Row): CheckResult[] {
  const uses = new Map<string, number>();
  return (gradingResult?.componentResults ?? []).flatMap((component) => {
    const { pass, reason = '', assertion } = component;
    if (!assertion) return [];
    const { type, metric = type, value } = assertion;
    const use = (uses.get(metric) ?? 0) + 1;
    uses.set(metric, use);
    return {
      name: use > 1 ? `${metric} ${use}` : metric,
      role: 'expect',
      kind: 'source',
      outcome: hasBroken(component) ? 'errored' : pass ? 'passed' : 'failed',
      expected: value === undefined ? type : `${type} ${asText(value)}`,
      found: reason,
    };
  });
}
