import { isSuccess } from '../core/call.ts';
import { asText, isObject, type Json } from '../core/json.ts';
import type { Completion } from '../core/model.ts';
import type { ReadStep, RecordedReply } from '../core/step.ts';
import { count, duration } from '../core/text.ts';
import { changeLines } from './changes.ts';
import { hanging, oneLine, widest } from './layout.ts';
import type { Pen } from './style.ts';
import { interferenceLines } from './trial-attack.ts';

const LABEL_WIDTH = 'agent got'.length;
/** What was said, and what a fault did, earn more room than a tool's routine reply. */
const MOST_ROWS = 3;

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
  const [first = step.name, ...more] = step.completion ? said(step.completion) : [];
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
      detail('agent got', `${waited}${deliveredText(step) ?? lossText(step)}`),
    ];
  }
  if (step.error !== null) return [...head, detail('no reply:', step.error)];
  if (step.completion) return head;
  const reply = deliveredText(step) ?? (step.request ? undefined : step.result);
  return reply === undefined ? head : [...head, detail('→', reply || '(empty)')];
}

function said({ text, toolCalls }: Completion): string[] {
  const lines = [
    ...(text.trim() ? [`"${text.trim()}"`] : []),
    ...toolCalls.map((call) => `calls ${call.name} ${argumentsText(call.arguments)}`),
  ];
  return lines.length > 0 ? lines : ['says nothing'];
}

function argumentsText(value: Json): string {
  return value === null || (isObject(value) && Object.keys(value).length === 0) ? '' : asText(value);
}

/** `result` tells what the real reply said, so it stands only for one that no fault changed. */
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

function lossText({ protocol }: ReadStep): string {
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

/** For a reply that was not read. A database's has no status of its own, and its bytes are no text. */
function replyText(
  { status, body, encoding, complete }: RecordedReply,
  protocol: ReadStep['protocol'],
): string {
  const bytes = `(${count(Buffer.byteLength(body, encoding), 'byte')}, not text)`;
  if (protocol && protocol !== 'mcp') return bytes;
  return `${status}${complete ? '' : ' (cut short)'} ${encoding ? bytes : body}`;
}
