import { isUtf8 } from 'node:buffer';
import { xmlParser } from './xml.ts';

/** S3 takes 1,000 keys of 1,024 bytes, each of which an entity may spell in six. */
const MOST_BYTES = 8 << 20;

/**
 * The keys that the body of a `DeleteObjects` names, under any namespace prefix. Undefined unless every server would
 * read the same ones: they differ on a DTD, on a key that a comment or an element cuts in two, and on malformed XML.
 */
export function keysToDelete(body: Uint8Array): string[] | undefined {
  if (body.length > MOST_BYTES || !isUtf8(body)) return undefined;
  const parser = xmlParser();
  const keys: string[] = [];
  /** The text so far of the key that is open. */
  let key: string | undefined;
  const addText = (text: string): void => {
    if (key !== undefined) key += text;
  };
  const refuseInKey = (): void => {
    if (key !== undefined) parser.fail('a key holds only text');
  };
  parser.on('doctype', () => parser.fail('a DTD is not read'));
  parser.on('comment', refuseInKey);
  parser.on('processinginstruction', refuseInKey);
  parser.on('opentag', ({ name, isSelfClosing }) => {
    refuseInKey();
    if (!/(^|:)Key$/.test(name)) return;
    if (isSelfClosing) parser.fail('a key has no text');
    key = '';
  });
  parser.on('text', addText);
  parser.on('cdata', addText);
  parser.on('closetag', () => {
    if (key !== undefined) keys.push(key);
    key = undefined;
  });
  try {
    parser.write(Buffer.from(body).toString()).close();
    return keys;
  } catch {
    return undefined;
  }
}
