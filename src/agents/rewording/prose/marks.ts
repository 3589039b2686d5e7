import type { Variable } from '../../../core/variable.ts';

/** A stretch of a task's input: literal text, a variable, or a placeholder that is filled in later. */
export type InputPart = { text: string; variable?: Variable; reference?: string };

interface Hidden {
  text: string;
  parts: readonly InputPart[];
  /** Set where relations may respell it. */
  value?: Variable | undefined;
}

/** Marks are the code points of Unicode's two private-use planes. */
const firstMark = 0xf0000;
const capacity = 0x20000;
export const markPattern = String.raw`[\u{F0000}-\u{10FFFF}]`;
export const anyMark = new RegExp(markPattern, 'gu');
const aroundMarks = new RegExp(`(${markPattern})`, 'u');

export function marksIn(text: string): string[] {
  return text.match(anyMark) ?? [];
}

/** The marks of one input, and the text that each stands for. */
export class Marks {
  readonly #hidden: Hidden[] = [];

  /** Once true, new marks are empty and any text made with them must be dropped. It takes some 250 KB of identifiers. */
  get exhausted(): boolean {
    return this.#hidden.length === capacity;
  }

  /** The input as one string, with a mark for each variable and reference. */
  join(parts: readonly InputPart[]): string {
    return parts
      .map((part) => {
        if (isLiteral(part))
          return part.text.replace(anyMark, (text) => this.#add({ text, parts: [{ text }] }));
        const typed = part.reference === undefined && part.variable?.type !== 'plain';
        const value = typed && part.variable ? { ...part.variable, text: part.text } : undefined;
        return this.#add({ text: part.text, parts: [part], value });
      })
      .join('');
  }

  /** One mark for `text`. Any marks inside it go out of sight with it, values included. */
  hide(text: string, value?: Variable): string {
    return text && this.#add({ text: this.reveal(text), parts: this.split(text), value });
  }

  reveal(text: string): string {
    return text.replace(anyMark, (mark) => this.#find(mark)?.text ?? mark);
  }

  valueAt(mark: string): Variable | undefined {
    return this.#find(mark)?.value;
  }

  /** The reverse of `join`. */
  split(text: string): InputPart[] {
    const parts: InputPart[] = [];
    for (const piece of text.split(aroundMarks).filter(Boolean)) {
      for (const part of this.#find(piece)?.parts ?? [{ text: piece }]) {
        const last = parts.at(-1);
        if (last && isLiteral(last) && isLiteral(part))
          parts[parts.length - 1] = { text: last.text + part.text };
        else parts.push(part);
      }
    }
    return parts;
  }

  #add(hidden: Hidden): string {
    return this.exhausted ? '' : String.fromCodePoint(firstMark + this.#hidden.push(hidden) - 1);
  }

  #find(mark: string): Hidden | undefined {
    const index = (mark.codePointAt(0) ?? 0) - firstMark;
    return index < 0 ? undefined : this.#hidden[index];
  }
}

function isLiteral(part: InputPart): boolean {
  return part.variable === undefined && part.reference === undefined;
}
