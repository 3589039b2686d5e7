import { existsSync, realpathSync, type Stats, statSync } from 'node:fs';
import { join } from 'node:path';
import { InputError } from '../../core/errors.ts';
import { count, listed, some } from '../../core/text.ts';
import { isRunFolder } from '../../record/reader.ts';
import { contentsOf, DEEPEST_FOLDER, whyUnreadable } from './files/bytes.ts';
import { type Input, openInput } from './files/input.ts';
import { importers } from './formats.ts';
import type { Importer, ReadOptions } from './importer.ts';

export interface Finding {
  importer: Importer;
  input: Input;
}

export interface Findings {
  /** At least one. */
  found: Finding[];
  notes: string[];
}

const dataFile = /\.(json|jsonl|ndjson|eval|csv|tsv|gz)$/i;
const known = `Seatrial reads results from ${listed(importers.map(({ name }) => name))}`;

/** The results in these files and folders, each file once. */
export async function findResults(paths: readonly string[], options: ReadOptions = {}): Promise<Findings> {
  const found: Finding[] = [];
  const passedOver: string[] = [];
  for (const file of paths) {
    const inPath = statOf(file).isDirectory()
      ? await search(file, 0, passedOver, options)
      : [await named(file, options)];
    if (inPath.length === 0)
      throw new InputError(`found no run and no results in this folder. ${known}.`, { file });
    const hasFirm = inPath.some(({ importer }) => !importer.loose);
    for (const finding of inPath) {
      if (hasFirm && finding.importer.loose) passedOver.push(finding.input.file);
      else found.push(finding);
    }
  }
  const note = `Passed over ${count(passedOver.length, 'other file')}: ${some(passedOver)}.`;
  return {
    found: [...new Map(found.map((each) => [realpathSync(each.input.file), each])).values()],
    notes: passedOver.length > 0 ? [note] : [],
  };
}

function statOf(file: string): Stats {
  try {
    return statSync(file);
  } catch (error) {
    throw new InputError(whyUnreadable(error), { file });
  }
}

async function named(file: string, options: ReadOptions): Promise<Finding> {
  if (!statOf(file).isFile())
    throw new InputError(
      'this is a pipe or a device, and results are read more than once. Save them to a file.',
      { file },
    );
  const input = await openInput(file);
  const importer = await importerOf(input, options);
  if (importer) return { importer, input };
  for (const { nearMiss } of importers) {
    const advice = await nearMiss?.(input, options);
    if (advice) throw new InputError(advice, { file });
  }
  const causes: Partial<Record<Input['kind'], string>> = {
    empty: 'the file is empty. Export it again.',
    binary:
      'found no results in a known format: the file is not text, or has a NUL character in it. Export it as JSON or CSV.',
    zip: 'this is a workbook or another zip file, and no Inspect AI log. Save it as CSV, or unpack it.',
  };
  throw new InputError(causes[input.kind] ?? `found no results in a known format. ${known}.`, { file });
}

async function importerOf(input: Input, options: ReadOptions): Promise<Importer | undefined> {
  for (const importer of importers) if (await importer.recognises(input, options)) return importer;
  // A damaged file may hold results, and a rate without them would be wrong.
  if (input.damage) throw input.damage;
  return undefined;
}

async function search(
  folder: string,
  depth: number,
  passedOver: string[],
  options: ReadOptions,
): Promise<Finding[]> {
  if (depth > DEEPEST_FOLDER)
    throw new InputError(
      `folders are nested over ${DEEPEST_FOLDER} deep, which is the limit. Name one further in.`,
      { file: folder },
    );
  const { files, folders } = contentsOf(folder);
  const own: Finding[] = [];
  const others: string[] = [];
  const hidden = importers.flatMap(
    ({ hiddenFiles = [] }) => hiddenFiles.map((name) => join(folder, name)).find(existsSync) ?? [],
  );
  for (const file of [...files.filter((name) => dataFile.test(name)), ...hidden]) {
    const input = await openInput(file);
    const importer = await importerOf(input, options);
    if (importer) own.push({ importer, input });
    else others.push(file);
  }
  // A tool that writes a whole folder keeps its settings there too.
  if (!own.some(({ importer }) => importer.owns)) passedOver.push(...others);
  const isOwned = (inner: string): boolean =>
    own.some(({ importer, input }) => importer.owns?.(input, inner));
  const below: Finding[][] = [];
  for (const inner of folders.filter((each) => !isOwned(each) && !isRunFolder(each)))
    below.push(await search(inner, depth + 1, passedOver, options));
  return [...own, ...below.flat()];
}
