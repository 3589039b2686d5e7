import { z } from 'zod';
import { InputError, suggest } from '../../core/errors.ts';
import { asText, type Json } from '../../core/json.ts';
import type { CheckResult } from '../../core/trial.ts';
import {
  anyJson,
  extra,
  extraNumber,
  extraText,
  instantOf,
  isoTime,
  msBetween,
  msFrom,
  parsePart,
  usageFrom,
} from './fields.ts';
import { type Input, placeWhere } from './files/input.ts';
import { firstAt, valuesAt } from './files/json.ts';
import type { Importer, ReadOptions, Result } from './importer.ts';
import { distinctNames, fingerprint, taskNamed } from './names.ts';
import { activityOf, answerIn, type Span } from './spans/trace.ts';
import { numbered, type StepDraft } from './steps.ts';

/** Where the run is: under a key in `.latest_test_run.json`, and at the top of the other files. */
function placeIn(input: Input): string | undefined {
  const place = placeWhere(
    input,
    ['testRunData', ''],
    (has) =>
      (has('testCases') && ['conversationalTestCases', 'testPassed', 'testCases.*.metricsData'].some(has)) ||
      has('conversationalTestCases.*.metricsData'),
  );
  return place && `${place}.`;
}

export const deepeval: Importer = {
  format: 'deepeval',
  name: 'DeepEval',
  namesScorers: true,
  hiddenFiles: ['.latest_run_full.json', '.latest_test_run.json'],
  recognises: (input) => placeIn(input) !== undefined,
  nearMiss: async ({ has }) =>
    has('testRunLink')
      ? 'DeepEval sent this run to Confident AI, and kept only a link here. Give .latest_run_full.json, or set DEEPEVAL_RESULTS_FOLDER and run again.'
      : undefined,
  async *read(inputs, options) {
    const tasks = await survey(inputs, options);
    const runs = await Promise.all(inputs.map(runIn));
    const differ = new Set(runs.map(({ settings }) => fingerprint(settings))).size > 1;
    for (const [at, input] of inputs.entries()) {
      const { settings = null, duration } = runs[at] ?? {};
      let position = 0;
      for await (const test of casesOf(input)) {
        position++;
        yield {
          ...gradeOf(test, options),
          ...workOf(test),
          file: input.file,
          task: tasks.get(fingerprint(identityOf(test))) ?? '',
          agent: differ && settings ? taskNamed(settings) : undefined,
          // A run has no id, and is saved in several files. Its length, to the nanosecond, tells its copies.
          uid: duration ? `${duration} ${position}` : undefined,
          tags: test.tags,
        };
      }
    }
  },
};

async function runIn(input: Input): Promise<{ settings: Json; duration: Json | undefined }> {
  const field = (key: string): Promise<Json | undefined> => firstAt(input, placeIn(input) + key);
  return { settings: (await field('hyperparameters')) ?? null, duration: await field('runDuration') };
}

async function* casesOf(input: Input): AsyncGenerator<TestCase> {
  const lists = ['testCases.*', 'conversationalTestCases.*'].map((list) => placeIn(input) + list);
  let position = 0;
  for await (const { value } of valuesAt(input, lists))
    yield parsePart(caseSchema, value, {
      file: input.file,
      part: `test case ${++position}`,
      tool: 'DeepEval',
    });
}

/** Gives each task's name, by the fingerprint of its identity, and checks that the options fit the metrics. */
async function survey(
  inputs: readonly Input[],
  { scorer, threshold }: ReadOptions,
): Promise<Map<string, string>> {
  const tasks = new Map<string, string[]>();
  const metrics = new Set<string>();
  for (const input of inputs)
    for await (const test of casesOf(input)) {
      const identity = identityOf(test);
      const [name, asked, measured] = identity;
      const key = fingerprint(identity);
      tasks.set(key, [name || taskNamed(asked), taskNamed(asked), measured, `#${key}`]);
      for (const metric of metricsOf(test)) metrics.add(metric.name);
    }
  const { file = '' } = inputs[0] ?? {};
  if (scorer !== undefined && !metrics.has(scorer))
    throw new InputError(`there is no metric "${scorer}". ${suggest(scorer, [...metrics])}`, { file });
  if (scorer === undefined && threshold !== undefined && metrics.size > 1)
    throw new InputError(
      `--threshold needs one metric. Add --scorer with one of: ${[...metrics].join(', ')}.`,
      { file },
    );
  const names = distinctNames([...tasks.values()]);
  return new Map([...tasks.keys()].map((key, at) => [key, names[at] ?? '']));
}

/** The same for the repeats of a test. A name that DeepEval made is only a position, and `-r` adds `-2-3` to pytest's. */
function identityOf(test: TestCase): [name: string, asked: string, metrics: string, expected: Json] {
  const { name = '', scenario, expectedOutput, expectedOutcome, metricsData } = test;
  const own = name.replace(/^(conversational_)?test_case_\d+$|\[\d+-\d+\]$|-\d+-\d+(?=\]$)/, '');
  const metrics = (metricsData ?? []).map((metric) => metric.name).sort();
  return [
    own,
    scenario ?? inputOf(test) ?? name,
    metrics.join(', '),
    expectedOutput ?? expectedOutcome ?? null,
  ];
}

function inputOf({ input, turns }: TestCase): string | undefined {
  return input == null
    ? (turns?.[0]?.input ?? turns?.find(({ role }) => role === 'user')?.content)
    : asText(input);
}

// `TestRun`, `LLMApiTestCase` and `ConversationalApiTestCase` in DeepEval's test_run package.

const verdictSchema = z.object({
  success: z.boolean().nullish(),
  error: z.string().nullish(),
  score: extraNumber,
  threshold: extraNumber,
  reason: extraText,
  /** A metric marked as flaky decides nothing. */
  flaky: extra(z.boolean()),
});

const metricSchema = verdictSchema.extend({ name: z.string() });
const metricsData = z.array(metricSchema).nullish();
const toolsCalled = extra(z.array(z.object({ name: z.string(), inputParameters: anyJson, output: anyJson })));

const spanSchema = z.object({
  uuid: extraText,
  parentUuid: extraText,
  name: extraText,
  startTime: extraText,
  endTime: extraText,
  input: anyJson,
  output: anyJson,
  error: extraText,
  inputTokenCount: extraNumber,
  outputTokenCount: extraNumber,
  metricsData,
});

const spans = z.array(spanSchema).nullish();

const caseSchema = z.object({
  name: extraText,
  success: z.boolean().nullish(),
  metricsData,
  expectationsData: verdictSchema.nullish(),
  input: anyJson,
  actualOutput: anyJson,
  expectedOutput: anyJson,
  toolsCalled,
  tags: extra(z.array(z.string())),
  /** The agent's own, if the user gave them. `runDuration` and `evaluationCost` are the metrics'. */
  completionTime: extraNumber,
  tokenCost: extraNumber,
  inputTokenCount: extraNumber,
  outputTokenCount: extraNumber,
  scenario: extraText,
  expectedOutcome: extraText,
  /** Before version 3, a turn was a test case, with an input and an output. */
  turns: extra(
    z.array(
      z.object({
        role: extraText,
        content: extraText,
        input: extraText,
        actualOutput: extraText,
        toolsCalled,
      }),
    ),
  ),
  trace: spanSchema
    .extend({ baseSpans: spans, agentSpans: spans, llmSpans: spans, retrieverSpans: spans, toolSpans: spans })
    .nullish(),
});

type TestCase = z.infer<typeof caseSchema>;
type Metric = z.infer<typeof metricSchema>;

function spansOf({ trace }: TestCase): (z.infer<typeof spanSchema> & Pick<Span, 'kind'>)[] {
  const lists = {
    other: [trace?.baseSpans, trace?.agentSpans],
    model: [trace?.llmSpans],
    tool: [trace?.toolSpans, trace?.retrieverSpans],
  };
  return (['other', 'model', 'tool'] as const).flatMap((kind) =>
    lists[kind].flatMap((list) => list ?? []).map((span) => ({ ...span, kind })),
  );
}

/** The test's own, and those on the parts of its trace. The trace's own are often the test's over again. */
function metricsOf(test: TestCase): Metric[] {
  const own = test.metricsData?.length ? test.metricsData : (test.trace?.metricsData ?? []);
  const expectations = test.expectationsData ? [{ ...test.expectationsData, name: 'Expectations' }] : [];
  return [...own, ...expectations, ...spansOf(test).flatMap((span) => span.metricsData ?? [])];
}

/** DeepEval fails a test whose metric broke, and passes one that nothing measured. Neither says how the agent did. */
function gradeOf(test: TestCase, { scorer, threshold }: ReadOptions): Partial<Result> {
  const counted = metricsOf(test).filter(({ name, flaky }) =>
    scorer === undefined ? !flaky : name === scorer,
  );
  const failed = counted.find(({ success, error }) => success === false && !error);
  const broken = counted.find(({ error }) => error);
  const crash = spansOf(test).find(({ parentUuid, error }) => !parentUuid && error)?.error;
  const scores = counted.flatMap(({ score }) => score ?? []);
  const isOneMetric = scores.length > 0 && new Set(counted.map(({ name }) => name)).size === 1;
  const graded = { checks: checksOf(counted), score: isOneMetric ? Math.min(...scores) : undefined };

  if (broken && !failed)
    return {
      ...graded,
      score: undefined,
      outcome: 'errored',
      reason: `The metric "${broken.name}" broke: ${broken.error}`,
    };
  if (threshold !== undefined && isOneMetric) return graded;
  if (failed)
    return { ...graded, outcome: 'failed', reason: [failed.name, failed.reason].filter(Boolean).join(': ') };
  if (test.success === false && (scorer === undefined || crash))
    return { ...graded, outcome: 'failed', reason: crash, severity: crash ? 'bounded' : null };
  if (counted.some(({ success }) => success)) return { ...graded, outcome: 'passed' };
  return { checks: graded.checks, reason: 'No metric passed or failed this test case.' };
}

function checksOf(metrics: readonly Metric[]): CheckResult[] {
  const uses = new Map<string, number>();
  return metrics.flatMap(({ name, success, error, score, threshold, reason }) => {
    if (!error && success == null) return [];
    const use = (uses.get(name) ?? 0) + 1;
    uses.set(name, use);
    return {
      name: use > 1 ? `${name} ${use}` : name,
      role: 'expect',
      kind: 'source',
      outcome: error ? 'errored' : success ? 'passed' : 'failed',
      expected: threshold === undefined ? name : `${name}, with a threshold of ${threshold}`,
      found: error || [score, reason].filter((part) => part !== undefined).join(': '),
    };
  });
}

/** What the agent did: from the trace if it shows any call, or else from the turns or the list of tools. */
function workOf(test: TestCase): Partial<Result> {
  const { trace, turns, actualOutput, completionTime } = test;
  const stated = usageFrom({ input: test.inputTokenCount, output: test.outputTokenCount }, test.tokenCost);
  const parts = spansOf(test);
  const traced =
    trace &&
    parts.some(({ kind }) => kind !== 'other') &&
    activityOf({ ...spanOf({ ...trace, kind: 'other' }), usage: stated }, parts.map(spanOf));
  const drafts = turns?.flatMap(turnSteps) ?? toolSteps(test.toolsCalled);
  const output = actualOutput ?? trace?.output ?? parts.find(({ parentUuid }) => !parentUuid)?.output;
  const actions = drafts.flatMap(({ kind, name }) =>
    kind === 'tool' ? name : kind === 'reply' ? 'respond' : [],
  );
  const lastReply = drafts.findLast(({ kind }) => kind === 'reply')?.arguments;
  return {
    ...(traced || {
      steps: numbered(drafts),
      actions: turns || test.toolsCalled ? actions : null,
      usage: stated,
    }),
    input: inputOf(test),
    answer: answerIn(output ?? lastReply ?? null),
    startedAt: isoTime(trace?.startTime),
    resources: { durationMs: msFrom(completionTime) ?? msBetween(trace?.startTime, trace?.endTime) },
  };
}

function spanOf(span: ReturnType<typeof spansOf>[number]): Span {
  return {
    id: span.uuid ?? '',
    parent: span.parentUuid,
    kind: span.kind,
    name: span.name ?? span.kind,
    start: instantOf(span.startTime),
    end: instantOf(span.endTime),
    input: span.input ?? null,
    output: span.output ?? null,
    error: span.error,
    usage: usageFrom({ input: span.inputTokenCount, output: span.outputTokenCount }, undefined),
  };
}

function turnSteps(turn: NonNullable<TestCase['turns']>[number]): StepDraft[] {
  const [asked, said] =
    turn.role === 'user' ? [turn.content] : [turn.input, turn.content ?? turn.actualOutput];
  const message = (kind: 'user' | 'reply', text: string | undefined): StepDraft[] =>
    text === undefined ? [] : [{ kind, name: kind, arguments: text }];
  return [...message('user', asked), ...toolSteps(turn.toolsCalled), ...message('reply', said)];
}

function toolSteps(calls: TestCase['toolsCalled'] = []): StepDraft[] {
  return calls.map(({ name, inputParameters = null, output }) => ({
    kind: 'tool',
    name,
    arguments: inputParameters,
    ...(output !== undefined && { result: asText(output) }),
  }));
}
