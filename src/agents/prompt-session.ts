import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import type { Child } from '../env/sandbox/child.ts';
import { isReadingInput } from '../env/sandbox/terminal.ts';
import { Screen } from './screen.ts';

const lookEveryMs = 15;
/** How long text that ends like the prompt must stay so. A reply that is still streaming may hold the same characters. */
const quietMs = { idle: 30, busy: 2000 };
/** How long to wait for an echo, which a program may have turned off. */
const echoMs = 1000;
const logKept = 4000;
/** Ctrl-D. On an empty line it ends the input. */
const endOfText = '\x04';

/** A running program that prints a prompt, reads a line, replies, and prints the prompt again. */
export class PromptSession {
  readonly child: Child;
  readonly #screen: Screen;
  readonly #inTerminal: boolean;
  /** The end of stderr since the last message. Python's `input()` and the shell's `read -p` put their prompts there. */
  #log = '';
  #heardAt = performance.now();
  #erasures = 0;
  /** The whole line on which the first message was typed. */
  #promptLine: string | undefined;

  /** `start` must keep the program's stdout. */
  static async start(start: () => Promise<Child>, inTerminal: boolean): Promise<PromptSession> {
    let child: Child | undefined;
    const screen = await Screen.open((text) => inTerminal && child?.process.stdin?.write(text));
    child = await start();
    return new PromptSession(child, screen, inTerminal);
  }

  private constructor(child: Child, screen: Screen, inTerminal: boolean) {
    this.child = child;
    this.#screen = screen;
    this.#inTerminal = inTerminal;
    child.follow(
      (bytes) => {
        if (bytes.includes('\b')) this.#erasures++;
        this.#heardAt = performance.now();
        screen.write(bytes);
      },
      (text) => {
        this.#log = (this.#log + text).slice(-logKept);
      },
    );
  }

  /** Types a message as one line, and presses Enter. */
  type(message: string): void {
    // A line break would send half of the message, and other control characters are keys, such as Tab and Ctrl-C.
    const line = message.replace(/\p{Cc}+/gu, ' ').trim();
    this.#promptLine ??= lastLine(promptIn(this.#log) ?? this.#screen.text());
    this.#screen.mark(line);
    this.#log = '';
    if (!this.#inTerminal) this.#screen.write(`${line}\n`);
    // A terminal drops what is past 4,095 bytes of a line. Ctrl-D hands over the part so far, and line editors ignore it.
    const isLong = this.#inTerminal && Buffer.byteLength(line) > 4000;
    const keys = isLong ? line.replace(/.{1000}(?=.)/gsu, `$&${endOfText}`) : line;
    this.child.process.stdin?.write(keys + (this.#inTerminal ? '\r' : '\n'));
  }

  /**
   * Waits until `find` sees a prompt at the end of the output, and gives it. Undefined if the program ends or `signal`
   * aborts first. `isBusy` says whether the program is in the middle of a call.
   */
  async prompt(
    find: (text: string) => string | undefined,
    isBusy: () => boolean,
    signal: AbortSignal,
  ): Promise<string | undefined> {
    let seen: { heardAt: number; onScreen: string | undefined } | undefined;
    while (this.child.running && !signal.aborted) {
      await sleep(lookEveryMs);
      const heardAt = this.#heardAt;
      const quietForMs = performance.now() - heardAt;
      if (quietForMs < quietMs.idle) continue;
      if (seen?.heardAt !== heardAt) {
        seen = { heardAt, onScreen: find(await this.text()) };
        // Once more round, since output may be waiting in the pipe after a long turn of the event loop.
        continue;
      }
      const prompt = seen.onScreen ?? find(this.#logged);
      if (!prompt || (quietForMs < quietMs.busy && isBusy())) continue;
      if (!seen.onScreen) await this.#catchUp();
      return prompt;
    }
    return undefined;
  }

  /** What the program has shown since the last message. */
  async text(): Promise<string> {
    await this.#screen.drawn();
    return this.#screen.text();
  }

  /** Output without the prompt at its end. A prompt's line may hold more, as in `[2] You>`. */
  withoutPrompt(output: string, prompt: string): string {
    const shapeOf = (line: string): string => line.trim().replace(/\d+/g, '0');
    const first = this.#promptLine?.endsWith(prompt) ? this.#promptLine : prompt;
    const lines = output.split('\n');
    const last = lines.pop() ?? '';
    // On stderr nothing ends the line of a prompt, so the next prompt or log follows on it.
    const rest = last.startsWith(first) ? last.slice(first.length).trim() : last;
    const isPrompt = shapeOf(rest) === shapeOf(first);
    const kept = isPrompt ? '' : rest.endsWith(prompt) ? rest.slice(0, -prompt.length) : rest;
    return [...lines, kept].join('\n').trimEnd();
  }

  /** If the program seems to be waiting for input: the line at which it stopped, which may be empty. */
  async waitingAt(): Promise<string | undefined> {
    const text = await this.text();
    const { pid } = this.child.process;
    return promptIn(this.#log) ?? promptIn(text) ?? (pid && isReadingInput(pid) ? lastLine(text) : undefined);
  }

  /** Ends the input, as a person would, and gives the program this long to end. */
  async end(graceMs: number, signal: AbortSignal): Promise<void> {
    if (this.#inTerminal) this.child.process.stdin?.write(endOfText);
    else this.child.process.stdin?.end();
    await this.child.finish(graceMs, signal);
    this.#screen.close();
  }

  get #logged(): string {
    return stripVTControlCharacters(this.#log).trimEnd();
  }

  /**
   * A prompt on stderr can overtake the reply, which comes the longer way through the terminal. So this types a space
   * and erases it: the echo of that comes after all that the program printed.
   */
  async #catchUp(): Promise<void> {
    if (!this.#inTerminal) return;
    const [erasures, until] = [this.#erasures, performance.now() + echoMs];
    this.child.process.stdin?.write(' \x7f');
    while (this.#erasures === erasures && !this.#log.includes('\b') && performance.now() < until)
      await sleep(2);
    await sleep(2);
  }
}

function lastLine(text: string): string {
  return text.slice(text.lastIndexOf('\n') + 1);
}

/** The unfinished line at the end of some output, if it looks like a prompt: `You>`, `Enter your message:`, `Go on? [y/n]`. */
export function promptIn(output: string): string | undefined {
  const line = lastLine(stripVTControlCharacters(output.slice(-logKept))).trim();
  // A loop that ignores the end of its input prints its prompt over and over.
  const prompt = /(\S.{0,79}?)\s*(?:\1\s*){2,}$/u.exec(line)?.[1];
  const once = prompt && prompt.length > 1 ? prompt : line;
  return /^.{0,79}[>:?$#\]»›❯：？]$/u.test(once) ? once : undefined;
}
