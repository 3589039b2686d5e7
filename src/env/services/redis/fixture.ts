import { isUtf8 } from 'node:buffer';
import { messageOf } from '../../../core/errors.ts';
import { expand, type Scope } from '../../../core/template.ts';
import { isError, type Words, wordsIn } from '../../../gateway/protocols/redis/resp.ts';
import type { Link } from './link.ts';

/** Runs a command from each line. With a scope, placeholders are filled in once the words are split, so a value stays one word. */
export async function loadFixture(link: Link, script: string, source: string, scope?: Scope): Promise<void> {
  const commands = script.split('\n').flatMap((text, at) => {
    const place = `${source}:${at + 1}`;
    try {
      const compact = scope
        ? text.replace(/\{\{\s*([^{}]*?)\s*\}\}/g, (_, name: string) => `{{${name.replaceAll(' ', '\0')}}}`)
        : text;
      const words = /^\s*#/.test(text) ? [] : wordsIn(Buffer.from(compact));
      return words.length > 0 ? [{ place, words: words.map((word) => filledIn(word, scope)) }] : [];
    } catch (error) {
      throw new Error(`${place}: ${messageOf(error)}`);
    }
  });
  const replies = await link.pipeline([...commands.map(({ words }) => words), ['PING']]);
  for (const [at, reply] of replies.entries()) {
    const error = [reply, ...reply.items].find(isError);
    if (error) throw new Error(`${commands[at]?.place ?? source}: ${error.data}`);
  }
  if (String(replies.at(-1)?.data) === 'QUEUED') throw new Error(`${source}: it has a MULTI with no EXEC`);
}

/** A variable's name may hold spaces, which were kept from splitting it. */
function filledIn(word: Buffer, scope: Scope | undefined): string | Buffer {
  if (!scope || !isUtf8(word)) return word;
  return expand(
    word.toString().replace(/\{\{[^{}]*\}\}/g, (variable) => variable.replaceAll('\0', ' ')),
    scope,
  );
}

/** Commands that make this database again. A time to live starts afresh, so that late trials get what early ones did. */
export async function dumpOf(link: Link): Promise<Words[]> {
  const keys = await link.keys();
  const replies = await link.all(
    keys.flatMap((key) => [
      ['PTTL', key],
      ['DUMP', key],
    ]),
  );
  return keys.flatMap((key, at) => {
    const [ttl, dump] = replies.slice(at * 2, at * 2 + 2);
    return dump?.type === '$'
      ? [['RESTORE', key, String(Math.max(0, Number(String(ttl?.data)))), dump.data]]
      : [];
  });
}
