import { createRequire } from 'node:module';
import type * as Saxes from 'saxes';
import type { Reply } from '../../../core/call.ts';
import type { HeaderList } from '../../../core/step.ts';
import { textReply } from '../content.ts';

const require = createRequire(import.meta.url);

/** Loading saxes takes about 20 ms, which a run without S3 should not wait for. */
export function xmlParser(options: Saxes.SaxesOptions = {}): Saxes.SaxesParser {
  const { SaxesParser }: typeof Saxes = require('saxes');
  return new SaxesParser(options);
}

export interface XmlElement {
  name: string;
  text: string;
  /** The text of each child, by its name. */
  fields: Record<string, string>;
}

/** The elements of a server's reply that have one of these names. A damaged reply gives those before the damage. */
export function elementsIn(xml: string, names: readonly string[]): XmlElement[] {
  // S3 lists a key's control characters as references, which only XML 1.1 allows.
  const parser = xmlParser({ defaultXMLVersion: '1.1', forceXMLVersion: true });
  const open: XmlElement[] = [];
  const found: XmlElement[] = [];
  const addText = (text: string): void => {
    const element = open.at(-1);
    if (element) element.text += text;
  };
  parser.on('opentag', ({ name }) => open.push({ name, text: '', fields: {} }));
  parser.on('text', addText);
  parser.on('cdata', addText);
  parser.on('closetag', () => {
    const element = open.pop();
    if (!element) return;
    const parent = open.at(-1);
    if (parent) parent.fields[element.name] = element.text;
    if (names.includes(element.name)) found.push(element);
  });
  // Some servers leave them bare. XML 1.1 would refuse those, and read U+2028 as a line end.
  const escaped = xml.replace(/[^\P{Cc}\t\n\r]|\u2028/gu, (character) => `&#${character.charCodeAt(0)};`);
  try {
    parser.write(escaped).close();
  } catch {
    // A proxy's error page is often no XML.
  }
  return found;
}

/** The text of each element of this name. */
export function textsIn(xml: string, name: string): string[] {
  return elementsIn(xml, [name]).map(({ text }) => text);
}

export function xmlReply(status: number, root: string, headers: HeaderList = []): Reply {
  return textReply(status, 'application/xml', `<?xml version="1.0" encoding="UTF-8"?>\n${root}`, headers);
}

/** `message` is ours, and holds no markup. */
export function errorReply(status: number, code: string, message: string, headers: HeaderList = []): Reply {
  return xmlReply(status, `<Error><Code>${code}</Code><Message>${message}</Message></Error>`, headers);
}
