// The one place where the bytes of a user's file become text.
import { isAscii } from 'node:buffer';
import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { codeOf, InputError, messageOf } from '../core/errors.ts';
import { clipped, some } from '../core/text.ts';

type Chunks = AsyncIterable<Buffer> | Iterable<Buffer>;

const notText: [signature: string, message: string][] = [
  ['504b0304', 'this is an Excel workbook or another zip file, not text. Save it as "CSV UTF-8".'],
  ['d0cf11e0', 'this is an old Excel or Word file, not text. Save it as "CSV UTF-8" or as plain text.'],
  ['7b5c727466', 'this is rich text (RTF). Save it as plain text.'],
  ['1f8b', 'this file is compressed with gzip. Unpack it first.'],
];

export const nulCharacter =
  'this is a NUL character, which text does not hold. Remove it, or save the file as UTF-8 text.';

/** A user's text file, without its byte-order mark. */
export async function readText(file: string): Promise<string> {
  const bytes = await readBytes(file);
  const binary = notText.find(([signature]) => bytes.toString('hex', 0, 8).startsWith(signature));
  if (binary) throw new InputError(binary[1], { file });
  let text = '';
  for await (const piece of decode([bytes], await encodingOf([bytes], file))) text += piece;
  // With only the old Mac line ends, a comment would run to the end of the file.
  if (!text.includes('\n')) text = text.replaceAll('\r', '\n');
  if (!text.includes('\0')) return text;
  const lines = text.slice(0, text.indexOf('\0')).split('\n');
  throw new InputError(nulCharacter, { file, line: lines.length, column: (lines.at(-1)?.length ?? 0) + 1 });
}

async function readBytes(file: string): Promise<Buffer> {
  try {
    return await readFile(file);
  } catch (error) {
    const code = codeOf(error);
    if (code === 'EISDIR') throw new InputError('this is a folder. Name a file inside it.', { file });
    if (code === 'ENOENT' || code === 'ENOTDIR') {
      throw new InputError(`there is no such file (looked for ${resolve(file)}). Check the path.`, { file });
    }
    throw new InputError(`cannot read the file (${messageOf(error)}). Check its permissions.`, { file });
  }
}

export async function* decode(chunks: Chunks, encoding: string): AsyncGenerator<string> {
  const decoder = new TextDecoder(encoding);
  // Without `stream`, Node 20 reads Windows-1252 as Latin-1, which has no € and no curly quotes.
  for await (const chunk of chunks) yield decoder.decode(chunk, { stream: true });
  yield decoder.decode();
}

/** The languages that chardet knows and that are not written in Latin letters. */
const otherScripts = ['ru', 'el', 'he', 'ar', 'th', 'ja', 'zh', 'ko'];

/** UTF-8 if the whole file is, and otherwise UTF-16 or Windows-1252. */
export async function encodingOf(chunks: Chunks, file: string): Promise<string> {
  const chunk = await firstNotUtf8(chunks, file);
  if (!chunk) return 'utf-8';
  const { analyse } = await import('chardet');
  const matches = analyse(chunk.subarray(0, 8192));
  // Of the encodings that are read, only UTF-16 has zero bytes. The caller refuses any that remain as NULs.
  if (chunk.includes(0))
    return (
      matches.find(({ name, confidence }) => name.startsWith('UTF-16') && confidence >= 50)?.name ?? 'utf-8'
    );
  // chardet gives 10 to whatever is merely possible. It confuses the Latin encodings, so it is asked only about others.
  const [best] = matches;
  const other = best && best.confidence > 10 && otherScripts.includes(best.lang ?? '') && best.name;
  // A short file tells chardet too little. But accents stand alone or in pairs, and other scripts fill whole words.
  const runs = chunk.toString('latin1').match(/[\x80-\x9f\xa1-\xff]+/g) ?? [];
  if (other || runs.join('').length > 2 * runs.length + 1)
    throw new InputError(
      `the text is not UTF-8, UTF-16 or Windows-1252${other ? `, and may be ${other}` : ''}. Save the file as UTF-8.`,
      { file },
    );
  for await (const text of decode([chunk], 'windows-1252')) warnOfGuess(file, text);
  return 'windows-1252';
}

/** Refuses a file that is UTF-8 up to and past its first accent, since any one encoding would spoil part of it. */
async function firstNotUtf8(chunks: Chunks, file: string): Promise<Buffer | undefined> {
  const strict = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });
  let chunk: Buffer = Buffer.alloc(0);
  let [isPlain, hasAccent] = [true, false];
  try {
    for await (chunk of chunks) {
      if (chunk.includes(0)) return chunk;
      if (isPlain && isAscii(chunk)) continue;
      isPlain = false;
      const text = strict.decode(chunk, { stream: true });
      hasAccent ||= /\P{ASCII}/u.test(text);
    }
    strict.decode();
    return undefined;
  } catch (error) {
    if (codeOf(error) !== 'ERR_ENCODING_INVALID_ENCODED_DATA') throw error;
  }
  const text = chunk.toString();
  const broken = Math.max(0, text.indexOf('\uFFFD'));
  if (!hasAccent && !/\P{ASCII}/u.test(text.slice(0, broken))) return chunk;
  const around = /.*\uFFFD.*/.exec(text.slice(Math.max(0, broken - 20), broken + 20))?.[0] ?? '\uFFFD';
  throw new InputError(
    `"${around}" is not UTF-8, though the text before it is. Retype it and save as UTF-8, or copy the file again if it is cut short.`,
    { file },
  );
}

/** A fixture is read for every trial. */
const warned = new Set<string>();

/** The same bytes are "è" in Windows-1252 and "č" in Windows-1250, so only the user can tell which is meant. */
function warnOfGuess(file: string, text: string): void {
  const words = new Set(text.match(/\w{0,20}(?:\P{ASCII}\w*){1,20}/gu));
  const shown = some([...words].map((word) => `"${clipped(word, 30)}"`));
  const message = `${file} is not UTF-8, and was read as Windows-1252, which gives ${shown}. If that is wrong, it has another encoding, such as Windows-1250. Save it as UTF-8.`;
  if (words.size === 0 || warned.has(message)) return;
  warned.add(message);
  process.emitWarning(message, { code: 'SEATRIAL_ENCODING' });
}
