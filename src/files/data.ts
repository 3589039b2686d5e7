// JSON and YAML that describe an API, and may run to many megabytes. A spec's own reader keeps the place of every
// value, and is several times slower.
import { InputError } from '../core/errors.ts';
import type { Json } from '../core/json.ts';
import { readText } from './text.ts';

/** The value in a user's file: YAML if its name says so, and otherwise JSON, with any comments and trailing commas. */
export async function readData(file: string): Promise<Json> {
  const text = await readText(file);
  if (!text.trim()) throw new InputError('the file is empty. Check that it was saved.', { file });
  return /\.ya?ml$/i.test(file) ? parseYamlData(text, file) : parseJsonData(text, file);
}

/** `file` names the text in an error. */
export async function parseYamlData(text: string, file: string): Promise<Json> {
  const { CORE_SCHEMA, load, mergeTag, YAMLException } = await import('js-yaml');
  try {
    return load(text, { schema: CORE_SCHEMA.withTags(mergeTag) }) as Json;
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const { reason, mark } = error;
    const place = mark && { line: mark.line + 1, column: mark.column + 1 };
    throw new InputError(`not valid YAML: ${reason}. Correct it there.`, { file, ...place });
  }
}

async function parseJsonData(text: string, file: string): Promise<Json> {
  const { parse, printParseErrorCode } = await import('jsonc-parser');
  const errors: Parameters<typeof parse>[1] = [];
  const value: Json = parse(text, errors, { allowTrailingComma: true });
  const [first] = errors;
  if (!first) return value;
  const lines = text.slice(0, first.offset).split('\n');
  const code = printParseErrorCode(first.error);
  const cause = code.replace(/\B[A-Z]/g, ' $&').toLowerCase();
  const symbol =
    code === 'InvalidSymbol' ? ` ${text.slice(first.offset, first.offset + Math.min(first.length, 8))}` : '';
  throw new InputError(
    `not valid JSON: ${cause}${symbol}. Correct it there, or check that the file is whole.`,
    {
      file,
      line: lines.length,
      column: (lines.at(-1)?.length ?? 0) + 1,
    },
  );
}
