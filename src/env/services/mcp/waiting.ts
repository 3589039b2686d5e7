import type { Reply } from '../../../core/call.ts';
import type { HeaderList } from '../../../core/step.ts';
import { eventOf, openStream, plainReply } from '../../../gateway/protocols/mcp/framing.ts';

/** The HTTP reply to a request that a stdio server is working on: plain JSON, unless other messages come first. */
export class Waiting {
  readonly reply: Promise<Reply>;
  /** False once it is whole, or nobody is left to read it. */
  open = true;
  readonly #headers: HeaderList;
  #stream: Reply | undefined;
  #resolve = (_reply: Reply): void => {};
  #reject = (_error: Error): void => {};

  constructor(headers: HeaderList = []) {
    this.#headers = headers;
    this.reply = new Promise((resolve, reject) => {
      this.#resolve = resolve;
      this.#reject = reject;
    });
  }

  /** Lets the reply begin, as an event stream. */
  begin(): Reply {
    this.#stream ??= openStream(this.#headers);
    this.#resolve(this.#stream);
    return this.#stream;
  }

  tell(text: string): void {
    this.begin().body.push(eventOf(text));
  }

  answer(text: string): void {
    if (this.#stream) this.tell(text);
    else this.#resolve(plainReply(text, this.#headers));
    this.end();
  }

  /** Ends the reply in good order, with or without a response. */
  end(): void {
    this.open = false;
    this.begin().body.close('complete');
  }

  fail(reason: string): void {
    this.open = false;
    this.#stream?.body.close('cut');
    this.#reject(new Error(reason));
  }
}
