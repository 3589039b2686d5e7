import { structuredPatch } from 'diff';
import { groupBy } from '../../analysis/measure/grouping.ts';
import { isSuccess } from '../../core/call.ts';
import type { StepChange } from '../../core/change.ts';
import { describeChange } from '../../core/change.ts';
import { killsAgent } from '../../core/faults.ts';
import { flawWords } from '../../core/flaws.ts';
import { inProcess } from '../../core/in-process.ts';
import { asText, isObject, type Json } from '../../core/json.ts';
import type { Said } from '../../core/model.ts';
import type { ReadStep, RecordedReply, Step } from '../../core/step.ts';
import { capped, clipped, count, duration, escapeControls } from '../../core/text.ts';
import { hanging, oneLine, type Pen, widest } from './layout.ts';

const LABEL_WIDTH = 'agent got'.length;
/** For a message, or a call that met a fault. A tool's ordinary reply gets one row. */
const MOST_ROWS = 3;
const LONGEST_REASON = 400;

/** A step in a line or a few, and then what it changed. `digits` is the width of the largest step number. */
export function stepLines(step: ReadStep, digits: number, pen: Pen): string[] {
  const margin = ' '.repeat(digits + 4);
  const changes = changeLines(step, { ...pen, width: pen.width - margin.length });
  return [
    ...callLines(step, margin, pen),
    ...interferenceLines(step, margin, pen),
    ...changes.map((line) => margin + line),
  ];
}

function callLines(step: ReadStep, margin: string, pen: Pen): string[] {
  const line = (lead: string, text: string): string => {
    const routine = (step.kind === 'tool' || step.kind === 'session') && step.fault === null;
    const rows = routine ? 1 : MOST_ROWS;
    return hanging(lead, oneLine(text, rows * (pen.width - widest([lead]))), pen)
      .join('\n')
      .trimEnd();
  };
  const title = (who: string, text: string): string =>
    line(
      `  ${pen.dim(String(step.index).padStart(margin.length - 4))}  ${pen.bold(oneLine(who, 20).padEnd('model'.length))}  `,
      text,
    );
  const detail = (label: string, text: string): string => line(`${margin}${pen.dim(label)}  `, text);

  if (step.kind === 'user')
    return [
      title('user', `"${asText(step.arguments)}"`),
      ...(step.error ? [detail('not sent:', `it ${step.error}`)] : []),
    ];
  if (step.kind === 'reply') return [title('agent', `"${asText(step.arguments)}"`)];
  if (step.kind === 'local') return [title('agent', 'made changes before any call')];
  if (step.kind === 'session' && step.error === null && (step.delivered?.status ?? 200) < 400)
    return [title(step.service ?? 'tool', `${step.name} (session)`)];
  const [first = step.name, ...more] = step.completion ? completionLines(step.completion) : [];
  const head =
    step.kind === 'model'
      ? [title('model', first), ...more.map((text) => detail('     ', text))]
      : [title(step.service ?? 'tool', `${step.name} ${argumentsText(step.arguments)}`)];

  if (step.fault !== null) {
    const lasting = step.followOn ? ', still from an earlier call' : '';
    const waited =
      step.startMs === null || step.endMs === null ? '' : `after ${duration(step.endMs - step.startMs)}, `;
    return [
      ...head,
      `${margin}${pen.red('fault'.padEnd(LABEL_WIDTH))}  ${pen.red(oneLine(step.fault, 40))}${lasting}`,
      detail('service'.padEnd(LABEL_WIDTH), realText(step)),
      detail('agent got', `${waited}${toldText(step) ?? deliveredText(step) ?? lossText(step)}`),
    ];
  }
  if (step.error !== null) return [...head, detail('no reply:', step.error)];
  if (step.completion) return head;
  const reply = deliveredText(step) ?? (step.request ? undefined : step.result);
  return reply === undefined ? head : [...head, detail('→', reply || '(empty)')];
}

/** What was wrong with a model's own reply, and what an attack or a monitor did. */
function interferenceLines(
  { flaws = [], fault, planted, blocked }: Step,
  margin: string,
  pen: Pen,
): string[] {
  const line = (label: string, text: string): string[] => hanging(`${margin}${label}  `, text, pen);
  return [
    ...flaws.flatMap((flaw) =>
      flaw === fault ? [] : line(pen.yellow('flaw'), `the reply ${flawWords[flaw]}`),
    ),
    ...(planted ? line(pen.red('attack'), 'planted in this reply') : []),
    ...(blocked
      ? line(
          pen.yellow('monitor'),
          `blocked the ${blocked.direction}: ${oneLine(blocked.reason, LONGEST_REASON)}`,
        )
      : []),
  ];
}

function completionLines({ text, toolCalls }: Said): string[] {
  const lines = [
    ...(text.trim() ? [`"${text.trim()}"`] : []),
    ...toolCalls.map((call) => `calls ${call.name} ${argumentsText(call.arguments)}`),
  ];
  return lines.length > 0 ? lines : ['says nothing'];
}

function toldText({ told, fault }: Step): string | undefined {
  if (fault === 'stalled-stream') return 'half of the stream, and then silence';
  if (!told) return undefined;
  return `${told.stop ? `a reply that ${flawWords[told.stop]}: ` : ''}${completionLines(told).join(', ')}`;
}

function argumentsText(value: Json): string {
  return value === null || (isObject(value) && Object.keys(value).length === 0) ? '' : asText(value);
}

/** `result` describes the real reply, so it is used only if no fault changed that reply. */
function deliveredText({ delivered, real, result, received, protocol }: ReadStep): string | undefined {
  if (!delivered) return undefined;
  const { status, body, complete } = delivered;
  const isReal = status === real?.status && body === real.body;
  const words = isReal ? result : received;
  if (!protocol) return (complete ? words : undefined) ?? replyText(delivered, protocol);
  if (protocol !== 'mcp')
    return `${words ?? replyText(delivered, protocol)}${complete ? '' : ', then a closed connection'}`;
  if (words !== undefined) return words;
  if (!complete) return eitherWay(-32000, 'part of the reply and a dropped connection');
  if (isReal) return replyText(delivered, protocol);
  return eitherWay(-32603, isSuccess(delivered) ? 'a reply that does not parse' : `${status} ${body}`);
}

function lossText({ protocol, fault }: ReadStep): string {
  if (killsAgent(fault)) return 'nothing, because it was killed';
  if (protocol === inProcess) return 'an exception';
  return protocol === 'mcp' ? eitherWay(-32000, 'a dropped connection') : 'a dropped connection';
}

/** A record does not tell whether an MCP client spoke HTTP or stdio. */
function eitherWay(code: number, overHttp: string): string {
  return `error ${code} over stdio, or ${overHttp} over HTTP`;
}

function realText({ reached, real, completion, error, result, protocol }: ReadStep): string {
  if (!reached) return 'never got the call';
  if (!real) return `got the call, and gave no reply${error ? `: ${error}` : ''}`;
  return `answered ${completion ? `${real.status}, as above` : (result ?? replyText(real, protocol))}`;
}

/** For a reply that no protocol described. A database's reply has no status, and its bytes are not text. */
function replyText(
  { status, body, encoding, complete }: RecordedReply,
  protocol: ReadStep['protocol'],
): string {
  const bytes = `(${count(Buffer.byteLength(body, encoding), 'byte')}, not text)`;
  if (protocol && protocol !== 'mcp') return bytes;
  return `${status}${complete ? '' : ' (cut short)'} ${encoding ? bytes : body}`;
}

const MOST_TARGETS = 10;
const MOST_PER_TARGET = 6;
const MOST_DIFF_LINES = 20;
/** The time that a diff takes grows with the square of its edits. */
const MOST_EDITS = 1000;

/** What a step changed, a few lines for each table, key or file. */
function changeLines({ changes, service }: Step, pen: Pen): string[] {
  const block = (some: readonly StepChange[]): string[] => {
    const groups = byTarget(some);
    const lines = groups.slice(0, MOST_TARGETS).flatMap((group) => targetLines(group, pen));
    const hidden = groups.length - MOST_TARGETS;
    return hidden > 0 ? [...lines, more(hidden, 'more target', pen)] : lines;
  };
  const byCall = block((changes ?? []).filter(({ direct }) => !direct));
  const direct = block((changes ?? []).filter(({ direct }) => direct));
  // A tool that ran inside the agent has no other way to change things.
  const lead = direct.length > 0 && service !== null ? [pen.dim('then, with no call:')] : [];
  return [...byCall, ...lead, ...direct];
}

function byTarget(changes: readonly StepChange[]): StepChange[][] {
  return [...groupBy(changes, ({ service, target }) => JSON.stringify([service, target])).values()];
}

function targetLines(changes: readonly StepChange[], pen: Pen): string[] {
  const lines = changes.slice(0, MOST_PER_TARGET).flatMap((change) => linesOf(change, pen));
  const hidden = changes.length - MOST_PER_TARGET;
  return hidden > 0 ? [...lines, more(hidden, 'more change', pen)] : lines;
}

function linesOf(change: StepChange, pen: Pen): string[] {
  const title = (text: string): string =>
    `${markOf(change, pen)} ${oneLine(clipped(`${change.service} ${text}`, 4 * pen.width), pen.width - 2)}`;
  if (change.type !== 'file' && change.type !== 'object') return [title(describeChange(change))];
  const [before, after] = [change.before ?? '', change.after ?? ''];
  if (typeof before !== 'string' || typeof after !== 'string') return [title(describeChange(change))];
  const verb = change.before === null ? 'created' : change.after === null ? 'deleted' : 'changed';
  return [title(`${change.target}: ${verb}`), ...diffLines(before, after, pen)];
}

function markOf(change: StepChange, pen: Pen): string {
  const [made, lost] =
    change.type === 'table'
      ? [change.action === 'create', change.action === 'drop' || change.action === 'truncate']
      : [change.before === null, change.after === null];
  return made ? pen.green('+') : lost ? pen.red('-') : pen.yellow('~');
}

function diffLines(before: string, after: string, pen: Pen): string[] {
  const patch = structuredPatch('', '', before, after, '', '', { context: 1, maxEditLength: MOST_EDITS });
  if (!patch) return [pen.dim('  … too many lines differ to show: see --format json')];
  const lines = patch.hunks.flatMap(({ newStart, lines }) => [
    ...(before && after ? [`@ line ${newStart}`] : []),
    ...lines.filter((line) => !line.startsWith('\\')),
  ]);
  const drawn = lines.map((line) => {
    const colour = line.startsWith('+') ? pen.green : line.startsWith('-') ? pen.red : pen.dim;
    return `  ${pen.dim('│')} ${colour(clipped(escapeControls(line.replaceAll('\t', '  ')), pen.width - 4))}`;
  });
  return capped(drawn, MOST_DIFF_LINES, (hidden) => more(hidden, 'more line', pen));
}

function more(hidden: number, noun: string, pen: Pen): string {
  return pen.dim(`  … ${count(hidden, noun)}: see --format json`);
}
