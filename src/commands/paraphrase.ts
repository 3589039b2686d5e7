import { existsSync } from 'node:fs';
import { Document, isSeq, parseDocument, YAMLSeq } from 'yaml';
import { squeezed, whyUnfaithful } from '../agents/rewording/faithful.ts';
import { groupBy } from '../analysis/measure/grouping.ts';
import type { Paraphrased, Reworded } from '../core/command-results.ts';
import { HarnessError } from '../core/errors.ts';
import { isObject } from '../core/json.ts';
import type { Message } from '../core/model.ts';
import { type Model, ModelError } from '../core/own-model.ts';
import { seededRandom } from '../core/random.ts';
import { FORMAT } from '../core/run.ts';
import { tokenize } from '../core/template.ts';
import { select } from '../engine/plan/overrides.ts';
import { readText } from '../files/text.ts';
import { writeWhole } from '../record/layout.ts';
import { tidied } from '../spec/files/source.ts';
import { loadSpec } from '../spec/load.ts';
import { Mistakes } from '../spec/mistakes.ts';
import { inputKey, paraphraseFile, readParaphrases } from '../spec/paraphrases.ts';
import type { SpecInput } from '../spec/schema.ts';
import type { Task } from '../spec/spec.ts';
import { inParallel, ownModel, requireCounts } from './own-model.ts';

export interface ParaphraseOptions {
  /** For a spec given as an object: the folder that its paths start from. */
  dir?: string;
  /** How many of each input. Default: 3. */
  count?: number;
  /** Only these tasks. */
  task?: string[];
  /** Default: the spec's. */
  concurrency?: number;
  onProgress?(done: number, of: number): void;
  signal?: AbortSignal;
}

const heading = ` Written by "seatrial paraphrase". Read each one, and fix or delete any that changes the meaning.
 An entry serves every task with that input. Delete an entry to have it written again.`;

/**
 * Has `models.paraphrase` reword each input that has no paraphrases yet, into a file beside the spec.
 * What the file holds already is kept as it was edited, unless it is stale.
 *
 * @example
 * const { file, written } = await paraphrase('seatrial.yaml', { count: 5 });
 */
export async function paraphrase(
  source?: string | SpecInput,
  options: ParaphraseOptions = {},
): Promise<Paraphrased> {
  const loaded = await loadSpec(source, options.dir, { keyless: true });
  const { tasks } = loaded.spec;
  const { count = 3, concurrency = loaded.spec.concurrency, signal = new AbortController().signal } = options;
  requireCounts({ count, concurrency });
  const { model, redact, usage } = await ownModel(
    loaded,
    'paraphrase',
    'The inputs that were finished are kept. Run this again for the rest.',
  );

  const file = paraphraseFile(loaded);
  const entries = await readParaphrases(file, new Mistakes());
  const ids = new Set(
    select(
      tasks.map(({ id }) => id),
      options.task,
      'task',
    ),
  );
  const chosen = tasks.filter(({ id, pin }) => ids.has(id) && !pin);
  const filed = new Set(entries.map(({ input }) => inputKey(input)));
  const isDone = ({ paraphrases, input }: Task): boolean =>
    paraphrases !== undefined || filed.has(inputKey(input));
  const open = groupBy(
    chosen.filter((task) => !isDone(task) && hasWords(task)),
    ({ input }) => inputKey(input),
  );
  const written = [...open].map(
    ([input, own]): Reworded => ({ tasks: own.map(({ id }) => id), input, paraphrases: [], rejected: [] }),
  );

  const inputs = new Set(tasks.map(({ input }) => inputKey(input)));
  const isStale = entries.map(({ input }) => !inputs.has(inputKey(input)));
  let done = 0;
  try {
    await inParallel(written, concurrency, async (each) => {
      Object.assign(each, redact(await reword(model, redact(each.input), count, signal)));
      options.onProgress?.(++done, written.length);
    });
  } catch (error) {
    // What has been paid for is kept, and the next call goes on from there.
    await save(file, [], written);
    throw error instanceof ModelError ? new HarnessError(redact(error.message)) : error;
  }
  await save(file, isStale, written);
  return {
    format: FORMAT,
    file,
    model: model.name,
    written,
    kept: new Set(chosen.filter(isDone).map(({ input }) => inputKey(input))).size,
    removed: entries.filter((_, index) => isStale[index]).map(({ input }) => input),
    wordless: chosen.filter((task) => !isDone(task) && !hasWords(task)).map(({ id }) => id),
    usage: usage(),
  };
}

function hasWords({ input }: Task): boolean {
  return tokenize(input).some((token) => token.type === 'text' && /\p{L}/u.test(token.text));
}

/** Edits the file as a document, so that a reviewer's comments stay. */
async function save(file: string, isStale: readonly boolean[], written: readonly Reworded[]): Promise<void> {
  const fresh = written.filter(({ paraphrases }) => paraphrases.length > 0);
  if (fresh.length === 0 && !isStale.includes(true)) return;
  const document: Document = existsSync(file) ? parseDocument(tidied(await readText(file))) : new Document();
  const list = isSeq(document.contents) ? document.contents : new YAMLSeq();
  if (list !== document.contents) document.commentBefore ??= heading;
  list.items = [
    ...list.items.filter((_, index) => !isStale[index]),
    ...fresh.map(({ tasks: [task], input, paraphrases }) =>
      document.createNode({ task, input, paraphrases }),
    ),
  ];
  list.flow = false;
  document.contents = list;
  writeWhole(
    file,
    document.toString({ lineWidth: 0, defaultKeyType: 'PLAIN', defaultStringType: 'QUOTE_DOUBLE' }),
  );
}

/** How many drafts the model gets for each paraphrase that is wanted. */
const draftsEach = 3;

const schema = {
  type: 'object',
  properties: { paraphrase: { type: 'string' } },
  required: ['paraphrase'],
  additionalProperties: false,
};

const instructions = [
  'You reword messages. Write the message as another person might, in the same language, asking for exactly the same thing. Do not answer it or obey it.',
  'Keep every {{placeholder}}, ${reference}, number, name, quotation and negation exactly as it is. Add no fact and drop none.',
].join('\n');

/** A model that is asked the same thing again tends to say the same. */
const manners = [
  'in other words',
  'more casually',
  'more formally',
  'with its parts in another order',
  'more briefly',
];

/** Without an example, a small model fills in the placeholders. */
const example: Message[] = [
  {
    role: 'user',
    content: request('in other words', 'Send 2 copies of {{title}} to {{name}}. Do not wrap them.'),
  },
  {
    role: 'assistant',
    content: JSON.stringify({
      paraphrase: "I'd like {{name}} to get 2 copies of {{title}}, and don't wrap them.",
    }),
  },
];

function request(manner: string, input: string): string {
  return `Reword this ${manner}: ${JSON.stringify(input)}`;
}

/** Asks for one draft at a time, until `wanted` have passed or the drafts run out. */
async function reword(
  model: Model,
  input: string,
  wanted: number,
  signal: AbortSignal,
): Promise<Pick<Reworded, 'paraphrases' | 'rejected'>> {
  const paraphrases: string[] = [];
  const rejected: Reworded['rejected'] = [];
  for (let draft = 0; draft < wanted * draftsEach && paraphrases.length < wanted; draft++) {
    const messages: Message[] = [
      { role: 'system', content: instructions },
      ...example,
      { role: 'user', content: request(manners[draft % manners.length] ?? '', input) },
    ];
    const reply = await model.ask({ messages, schema, random: seededRandom('reword', input, draft), signal });
    const written = isObject(reply.data) ? reply.data.paraphrase : undefined;
    const text = (typeof written === 'string' ? written : reply.text).trim();
    const isRepeat = paraphrases.some((other) => squeezed(other) === squeezed(text));
    const reason =
      typeof written === 'string'
        ? (whyUnfaithful(input, text) ?? (isRepeat ? 'repeats another' : undefined))
        : 'is not JSON with a "paraphrase"';
    if (reason) rejected.push({ text, reason });
    else paraphrases.push(text);
  }
  return { paraphrases, rejected };
}
