import { InputError } from '../../../core/errors.ts';
import type { Json } from '../../../core/json.ts';
import { inNaturalOrder } from '../files/folder.ts';
import type { Input } from '../files/input.ts';
import { documentIn, firstAt, valuesAt } from '../files/json.ts';
import { type Archive, openArchive } from '../files/zip.ts';

// The two ways in which Inspect stores a log: src/inspect_ai/log/_recorders/{json,eval}.py.

/** The second is all that a log has until its run ends. */
const headers = ['header.json', '_journal/start.json'];

export async function isLog(input: Input): Promise<boolean> {
  if (input.kind !== 'zip')
    return input.has('eval.task', 'eval.model') || input.has('samples.*.epoch', 'samples.*.scores');
  return inArchive(input, async ({ members }) => headers.some((name) => members.has(name)));
}

export async function headerOf(input: Input): Promise<Record<'eval' | 'plan' | 'status', Json | undefined>> {
  if (input.kind !== 'zip') {
    const part = async (path: string): Promise<Json | undefined> =>
      input.has(path) ? firstAt(input, path) : undefined;
    return { eval: await part('eval'), plan: await part('plan'), status: await part('status') };
  }
  return inArchive(input, async ({ members }) => {
    const [header] = headers.flatMap((name) => members.get(name) ?? []);
    if (!header) throw new InputError('the log has lost its header. Copy it again.', { file: input.file });
    return {
      eval: await firstAt(header, 'eval'),
      plan: await firstAt(header, 'plan'),
      status: (await firstAt(header, 'status')) ?? 'started',
    };
  });
}

export async function* samplesOf(input: Input): AsyncGenerator<Json> {
  if (input.kind !== 'zip') {
    for await (const { value } of valuesAt(input, ['samples.*'])) yield value;
    return;
  }
  const { members, close } = await openArchive(input.file);
  try {
    const samples = [...members].filter(([name]) => /^samples\/.+\.json$/.test(name));
    for (const [, member] of samples.sort(([a], [b]) => inNaturalOrder(a, b))) yield await documentIn(member);
  } finally {
    close();
  }
}

async function inArchive<Value>({ file }: Input, read: (archive: Archive) => Promise<Value>): Promise<Value> {
  const archive = await openArchive(file);
  return read(archive).finally(archive.close);
}
