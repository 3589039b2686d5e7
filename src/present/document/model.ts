import type { Verdict } from '../../analysis/gate/verdict.ts';
import type { Interval } from '../../analysis/measure/interval.ts';
import { boundsText, rateText } from '../../analysis/measure/interval.ts';
import { clipped } from '../../core/text.ts';

// What a report says, apart from how any format draws it. A string here may be a user's text, so it is never escaped
// or coloured: that is each renderer's job.

export type Tone = 'bold' | 'dim' | 'green' | 'yellow' | 'red' | 'cyan';

/** Text within a line. */
export type Inline =
  | string
  | { kind: 'spans'; parts: Inline[] }
  | { kind: 'styled'; tone: Tone; text: Inline }
  /** The name of an agent, a task or the like. With a `width`, it is put on one line and cut to that many columns. */
  | { kind: 'name'; text: string; width?: number }
  /** A number and its 95% interval. */
  | { kind: 'estimate'; value: Inline; interval: string }
  | { kind: 'term'; term: Inline; meaning: string }
  /** Where space is short, a line may break between the parts. They start on a new line after a `lead`. */
  | { kind: 'group'; lead?: Inline; parts: Inline[]; separator: string };

export interface ListItem {
  mark?: Verdict | 'unjudged' | 'warning';
  label?: Inline;
  text: Inline;
  /** A sentence that follows the text. */
  detail?: string;
  command?: string | null;
}

export type Block =
  | { kind: 'heading'; title: Inline; note?: Inline }
  | { kind: 'paragraph'; text: Inline; indented: boolean }
  | { kind: 'list'; items: ListItem[] }
  /** What an agent, a check or a service said. A narrow format may cut it to `lines`. */
  | { kind: 'quote'; text: string; lines?: number }
  /** For the reader to copy and run. */
  | { kind: 'command'; text: string }
  /** The first column names the rows. */
  | { kind: 'table'; head: Inline[]; rows: Inline[][] };

/** Blocks that are read together. An empty section is not drawn. */
export type Section = Block[];

/** A template literal whose values keep their styles. */
export function spans(strings: TemplateStringsArray, ...values: Inline[]): Inline {
  return { kind: 'spans', parts: strings.flatMap((string, i) => [string, values[i] ?? '']) };
}

export function joined(parts: readonly Inline[], separator: Inline): Inline {
  return { kind: 'spans', parts: parts.flatMap((part, i) => (i > 0 ? [separator, part] : [part])) };
}

/** `a · b · c`. */
export function dotted(parts: readonly Inline[]): Inline {
  return joined(parts, dim(' · '));
}

export function styled(tone: Tone, text: Inline): Inline {
  return { kind: 'styled', tone, text };
}

export function bold(text: Inline): Inline {
  return styled('bold', text);
}

export function dim(text: Inline): Inline {
  return styled('dim', text);
}

export function named(text: string, width?: number): Inline {
  return { kind: 'name', text, width };
}

/** `0.420 0.351–0.492`. */
export function rateOf(rate: Interval): Inline {
  return { kind: 'estimate', value: rateText(rate.value), interval: boundsText(rate) };
}

export function grouped(parts: Inline[], separator = ' ', lead?: Inline): Inline {
  return { kind: 'group', parts, separator, lead };
}

export function heading(title: Inline, note?: Inline): Block {
  return { kind: 'heading', title, note };
}

export function paragraph(text: Inline): Block {
  return { kind: 'paragraph', text, indented: false };
}

/** A paragraph that belongs to the block above it. */
export function indented(text: Inline): Block {
  return { kind: 'paragraph', text, indented: true };
}

export function listOf(items: ListItem[]): Block {
  return { kind: 'list', items };
}

export function commandBlock(text: string): Block {
  return { kind: 'command', text };
}

/** The first line of why a trial failed, if there is a reason. */
export function quotedReason(reason: string | null, lines: number): Block[] {
  return reason ? [{ kind: 'quote', text: reason.split('\n', 1).join(''), lines }] : [];
}

/** The words alone, with brackets around each interval. They are not escaped. */
export function plainText(text: Inline): string {
  if (typeof text === 'string') return text;
  switch (text.kind) {
    case 'spans':
      return text.parts.map(plainText).join('');
    case 'styled':
      return plainText(text.text);
    case 'name':
      return text.width ? clipped(text.text.replace(/\s+/g, ' ').trim(), text.width) : text.text;
    case 'estimate':
      return `${plainText(text.value)} (${text.interval})`;
    case 'term':
      return `${plainText(text.term)} (${text.meaning})`;
    case 'group':
      return plainText(unbroken(text));
  }
}

/** A group on one line, for a format that breaks its own lines. */
export function unbroken({ lead, parts, separator }: Extract<Inline, { kind: 'group' }>): Inline {
  return lead ? spans`${lead} ${joined(parts, separator)}` : joined(parts, separator);
}
