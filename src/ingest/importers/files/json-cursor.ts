import { DEEPEST_JSON, LARGEST_RECORD, MEGABYTE } from './limits.ts';

/** The text is not JSON, or is past a limit. Whoever reads it adds the place. */
export class JsonBreak extends Error {
  readonly kind: 'cut' | 'syntax' | 'limit';

  constructor(kind: JsonBreak['kind'], message = '') {
    super(message);
    this.kind = kind;
  }
}

const [QUOTE, BACKSLASH, COMMA, SPACE] = [0x22, 0x5c, 0x2c, 0x20];
const opens = (byte: number): boolean => byte === 0x7b || byte === 0x5b;
const closes = (byte: number): boolean => byte === 0x7d || byte === 0x5d;

/**
 * Finds where each value of a stream begins and ends, and leaves its parsing to `JSON.parse`. Streaming parsers build
 * values in JavaScript, several times slower, and stop at the `NaN` that Python writes.
 */
export class JsonCursor {
  readonly #chunks: AsyncIterator<Buffer>;
  #chunk: Buffer = Buffer.alloc(0);
  #at = 0;
  #depth = 0;
  #inString = false;
  #escaped = false;

  constructor(chunks: AsyncIterable<Buffer>) {
    this.#chunks = chunks[Symbol.asyncIterator]();
  }

  /** The next character that is not white space, left unread. Undefined at the end. */
  async peek(): Promise<string | undefined> {
    do {
      for (; this.#at < this.#chunk.length; this.#at++) {
        const byte = this.#chunk[this.#at] ?? 0;
        if (byte > SPACE || byte === 0) return String.fromCharCode(byte);
      }
    } while (await this.#refill());
    return undefined;
  }

  /** Reads the next character if it is this one. */
  async accept(character: string): Promise<boolean> {
    const found = (await this.peek()) === character;
    if (found) this.#at++;
    return found;
  }

  async expect(character: string): Promise<void> {
    if (await this.accept(character)) return;
    const found = await this.peek();
    if (found === undefined) throw new JsonBreak('cut');
    throw new JsonBreak('syntax', `expected ${character} but found ${JSON.stringify(found)}`);
  }

  /** Reads past the next value. Returns its text if `keep` is set. */
  async value(keep: boolean): Promise<string> {
    const parts: Buffer[] = [];
    let size = 0;
    for (;;) {
      const start = this.#at;
      const ended = this.#scan();
      size += this.#at - start;
      if (keep) parts.push(this.#chunk.subarray(start, this.#at));
      if (keep && size > LARGEST_RECORD)
        throw new JsonBreak('limit', `one record is over ${LARGEST_RECORD / MEGABYTE} MB`);
      if (ended) return (parts.length === 1 && parts[0] ? parts[0] : Buffer.concat(parts)).toString();
      if (!(await this.#refill())) throw new JsonBreak('cut');
    }
  }

  async close(): Promise<void> {
    await this.#chunks.return?.();
  }

  /** Moves to the end of the value, and says so, or else to the end of the chunk. */
  #scan(): boolean {
    const chunk = this.#chunk;
    while (this.#at < chunk.length) {
      if (this.#inString) {
        this.#passString();
        if (!this.#inString && this.#depth === 0) return true;
        continue;
      }
      const byte = chunk[this.#at] ?? 0;
      if (this.#depth === 0 && (byte <= SPACE || byte === COMMA || closes(byte))) return true;
      this.#at++;
      if (byte === QUOTE) this.#inString = true;
      else if (closes(byte) && --this.#depth === 0) return true;
      else if (opens(byte) && ++this.#depth > DEEPEST_JSON)
        throw new JsonBreak('limit', `the JSON is nested over ${DEEPEST_JSON} levels deep`);
    }
    return false;
  }

  #passString(): void {
    const chunk = this.#chunk;
    let at = this.#at + (this.#escaped ? 1 : 0);
    while (at < chunk.length && chunk[at] !== QUOTE) at += chunk[at] === BACKSLASH ? 2 : 1;
    this.#escaped = at > chunk.length;
    this.#inString = at >= chunk.length;
    this.#at = Math.min(at + 1, chunk.length);
  }

  async #refill(): Promise<boolean> {
    const { done, value } = await this.#chunks.next();
    if (!done) [this.#chunk, this.#at] = [value, 0];
    return !done;
  }
}
