import { InputError, suggest } from '../../core/errors.ts';
import type { JsonObject } from '../../core/json.ts';
import { count } from '../../core/text.ts';
import { type Input, placeWhere } from './files/input.ts';
import { valuesAt } from './files/json.ts';
import type { Importer } from './importer.ts';
import { fingerprint, taskNamed, toldApart } from './names.ts';
import { type Row, resultOf, rowSchema } from './promptfoo-row.ts';
import { scoresFrom } from './scorers.ts';
import { shaped } from './shape.ts';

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
    yield shaped(rowSchema, value, { file: input.file, part: `result ${++position}`, tool: 'promptfoo' });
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
  const names = toldApart([...things.values()]);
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
