import { InputError, suggest } from '../../../core/errors.ts';
import { listed } from '../../../core/text.ts';
import type { ColumnRole, ReadOptions } from '../importer.ts';

type Role = ColumnRole | 'model' | 'scorer' | 'input' | 'answer' | 'reason' | 'error';

const timeName = '(total|wall|response|execution|run)?(time|duration|latency|elapsed|runtime)(taken)?(in)?';
export const timeUnits = { 'ms|millis|milliseconds': 1, 'min|mins|minutes': 60_000, 's|secs?|seconds': 1000 };

/** Each role's usual names, once folded. A later pattern counts only where no column fits an earlier one. */
const usual: Record<Role, string[]> = {
  task: [
    'task|(task|test|testcase|case|example|sample|problem|question|instance|scenario|item)id',
    '(task|test|case|scenario)name|test|testcase|case|scenario|problem|instance|example|sample|item',
    'id',
    'name|question|input|prompt',
  ],
  outcome: [
    'outcome|result|verdict|passfail|ok|(is)?(pass|passed|success|successful|succeeded|correct|resolved|solved)',
    'status|grade',
  ],
  score: ['score|reward', 'accuracy|acc|points'],
  agent: ['agent(name|id)?', 'variant|system|experiment'],
  model: ['model(name|id)?|llm', 'provider'],
  scorer: ['scorer|grader|evaluator'],
  trial: [
    '(trial|repeat|repetition|rep|epoch)(id|index|idx|no|num|number)?',
    '(run|attempt|iteration)(id|index|idx|no|num|number)?',
  ],
  cost: ['(total)?(cost|price)(in)?(usd|dollars)?|usd'],
  time: [`${timeName}(${Object.keys(timeUnits).join('|')})?|seconds|ms`],
  confidence: ['confidence|conf'],
  tags: ['tags?', 'category'],
  input: ['input', 'prompt|question'],
  answer: ['answer|output', 'response'],
  reason: ['reason|failurereason|explanation'],
  error: ['error|exception'],
};

const patterns = Object.entries(usual).map(
  ([role, tiers]) => [role as Role, tiers.map((tier) => new RegExp(`^(${tier})$`))] as const,
);

/** `feedback.NAME` in LangSmith's data frames, and `scores.NAME` in Braintrust's. */
export const scorerPrefix = /^(feedback|scores)\./i;

/** These roles only add detail, so if two columns fit one, neither is read and there is no error. */
const optional: readonly Role[] = ['trial', 'model', 'scorer', 'input', 'answer', 'reason', 'error'];

/** Without case, spaces or punctuation: `Cost ($)` is `cost`. */
export function folded(name: string): string {
  return name
    .normalize()
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, '');
}

/** What a header's cell stands for, if anything. */
export function roleOf(name: string, { columns = {} }: ReadOptions): string | undefined {
  const plain = folded(name);
  const flagged = Object.entries(columns).find(
    ([, given]) => given === name || (plain && folded(given) === plain),
  );
  if (scorerPrefix.test(name)) return 'score';
  return flagged?.[0] ?? patterns.find(([, tiers]) => tiers.some((tier) => tier.test(plain)))?.[0];
}

export type Columns = Partial<Record<Role, number>>;

/** Which column holds what. `suits` says whether a column's first values could be that. */
export function chooseColumns(
  names: readonly string[],
  suits: (role: Role, column: number) => boolean,
  { columns: flags = {} }: ReadOptions,
  file: string,
): Columns {
  const columns: Columns = {};
  for (const [role, name] of Object.entries(flags))
    columns[role as Role] = flaggedColumn(name, role, names, file);
  const taken = Object.values(columns);
  for (const [role, tiers] of patterns.filter(([each]) => columns[each] === undefined)) {
    const named = tiers.map((tier) =>
      names.flatMap((name, at) => (tier.test(folded(name)) && !taken.includes(at) ? at : [])),
    );
    const fitting = named.map((tier) => tier.filter((at) => suits(role, at))).find((tier) => tier.length > 0);
    // An outcome column with one odd value is still the outcome, and that value gets its own message.
    const [first, second] = fitting ?? (role === 'outcome' ? named[0] : undefined) ?? [];
    if (second === undefined && first !== undefined) columns[role] = first;
    else if (second !== undefined && !optional.includes(role))
      throw ambiguous(role, [first, second], names, file);
  }
  return columns;
}

export function ambiguous(
  role: string,
  columns: readonly (number | undefined)[],
  names: readonly string[],
  file: string,
): InputError {
  const quoted = columns.map((at) => `"${names[at ?? 0]}"`);
  const both = listed(quoted);
  const fix = new Set(quoted).size > 1 ? `Name one with --${role}-column.` : 'Rename or delete one.';
  return new InputError(`the ${role} is ambiguous: it could be in either of the columns ${both}. ${fix}`, {
    file,
  });
}

function flaggedColumn(name: string, role: string, names: readonly string[], file: string): number {
  const matching = (same: (each: string) => boolean): number[] =>
    names.flatMap((each, at) => (same(each) ? at : []));
  const exact = matching((each) => each === name);
  const [at, other] = exact.length > 0 ? exact : matching((each) => folded(each) === folded(name));
  if (at === undefined)
    throw new InputError(`there is no column "${name}" for --${role}-column. ${suggest(name, names)}`, {
      file,
    });
  if (other !== undefined)
    throw new InputError(`two columns are named "${name}". Rename or delete one.`, { file });
  return at;
}
