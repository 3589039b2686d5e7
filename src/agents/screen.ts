import type { IBufferLine, IMarker, Terminal } from '@xterm/headless';
import { terminalSize } from '../env/sandbox/terminal.ts';

/** What a person would read in a program's terminal: no colours, and only the last of what was drawn and redrawn. */
export class Screen {
  readonly #terminal: Terminal;
  /** Where a message was last typed, and what stood on that line by then. */
  #typed: { marker: IMarker | undefined; before: string; message: string } | undefined;

  /** `answer` takes the terminal's replies to a program that asks about it, as for the cursor's place. */
  static async open(answer: (text: string) => void): Promise<Screen> {
    const { Terminal } = (await import('@xterm/headless')).default;
    const options = {
      scrollback: 20_000,
      convertEol: true,
      allowProposedApi: true,
      logLevel: 'off',
    } as const;
    const terminal = new Terminal({ ...terminalSize, ...options });
    terminal.onData(answer);
    return new Screen(terminal);
  }

  private constructor(terminal: Terminal) {
    this.#terminal = terminal;
  }

  write(output: string | Uint8Array): void {
    this.#terminal.write(output);
  }

  /** Resolves once all that was written is on the screen. */
  drawn(): Promise<void> {
    return new Promise((resolve) => this.#terminal.write('', resolve));
  }

  /** Call it just before a message is typed. */
  mark(message: string): void {
    const { active } = this.#terminal.buffer;
    const before = textOf(active.getLine(active.baseY + active.cursorY)).trimEnd();
    this.#typed?.marker?.dispose();
    this.#typed = { marker: this.#terminal.registerMarker(), before, message };
  }

  /** All that has been shown since the mark, less the echo of the message. */
  text(): string {
    const { marker, before = '', message = '' } = this.#typed ?? {};
    // A marker goes when its line is cleared or scrolls away.
    const lines = this.#linesFrom(marker && !marker.isDisposed ? marker.line : 0);
    const echo = squeezed(message);
    const [first = ''] = lines;
    // A line editor may break a long message over lines, and redraw the prompt in another form.
    if (echo && squeezed(first).includes(echo.slice(0, 8))) {
      let seen = '';
      const last = lines.findIndex((line) => {
        seen += squeezed(line);
        return seen.length >= echo.length;
      });
      lines.splice(0, last < 0 ? lines.length : last + 1);
    } else if (first.startsWith(before)) lines[0] = first.slice(before.length).trimStart();
    return lines.join('\n').trimEnd();
  }

  close(): void {
    this.#terminal.dispose();
  }

  /** Lines as the program wrote them, however the screen wrapped them. What lies below the cursor is a toolbar or stale. */
  #linesFrom(start: number): string[] {
    const { active } = this.#terminal.buffer;
    const end = active.baseY + active.cursorY;
    const lines: string[] = [];
    for (let row = start > end ? active.baseY : start; row <= end; row++) {
      const line = active.getLine(row);
      lines.push((line?.isWrapped ? (lines.pop() ?? '') : '') + textOf(line));
    }
    return lines.map((line) => line.trimEnd());
  }
}

function textOf(line: IBufferLine | undefined): string {
  return line?.translateToString(true) ?? '';
}

function squeezed(text: string): string {
  return text.replace(/\s/g, '');
}
