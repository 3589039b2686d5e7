import { STATUS_CODES } from 'node:http';
import { type HttpRequest, isSuccess, type Protocol, type Reply } from '../../core/call.ts';
import { header } from '../../core/headers.ts';
import type { ToolResult, Verdict } from '../../core/in-process.ts';
import { isObject, type Json, parseJson, parseRoundedJson } from '../../core/json.ts';
import { retryHeaders, textReply, withBody } from './content.ts';
import { httpProtocol, roundTrips } from './http.ts';
import { plantedInJson, plantedInText } from './planting.ts';

const contentTypes = { text: 'text/plain', json: 'application/json', opaque: 'application/octet-stream' };

/** A call to a function in the agent's process. Nothing tells whether one only reads, so each counts as a write. */
export function toolProtocol(name: string, given: Json): Protocol {
  return {
    read: () => ({ kind: 'tool', name, effect: 'write', arguments: given }),
    result: outcomeText,
    // What a tool raises may be its framework's way to pause or to ask for approval, so it is never lost.
    finished: async (reply) => isSuccess(reply),

    refusal(status, retryAfterMs) {
      const advice = retryAfterMs === undefined ? '' : ` Retry after ${Math.ceil(retryAfterMs / 1000)} s.`;
      const sentence = `${status} ${STATUS_CODES[status] ?? 'Error'}.${advice}`;
      return textReply(status, contentTypes.text, sentence, retryHeaders(retryAfterMs));
    },

    cutShort: async (reply) => changed(reply, formatOf(reply) === 'json' ? halfOfData : halfOfText),
    garbled: async (reply) => changed(reply, (text) => text && `${halfOfText(text)}\u001a`),
    emptied: async (reply) => changed(reply, (text) => nothingLike(text, formatOf(reply))),
    rewritten: async (reply, change) =>
      holdsData(reply) && /^\s*[{[]/.test(textOf(reply)) ? httpProtocol.rewritten(reply, change) : reply,
    planted: async (reply, plant) =>
      changed(reply, (text) => (formatOf(reply) === 'json' ? plantedInJson : plantedInText)(text, plant)),
  };
}

export function toolRequest(name: string, given: Json): HttpRequest {
  return { method: 'CALL', path: name, headers: [], body: Buffer.from(JSON.stringify(given)) };
}

export function resultReply(content: string, format: ToolResult['format'] = 'text'): Reply {
  return textReply(200, contentTypes[format], content);
}

export function raisedReply(error: string): Reply {
  return textReply(500, contentTypes.text, error);
}

/** What the function must do for the agent to get this reply in place of its own. `fault` tells a silence from a reset. */
export function verdictOf(reply: Reply | null, fault: string | null): Verdict {
  if (!reply)
    return fault === 'timeout'
      ? { type: 'raise', error: 'timeout', message: 'The operation timed out' }
      : { type: 'raise', error: 'reset', message: 'Connection reset by peer' };
  const content = textOf(reply);
  if (isSuccess(reply)) {
    const isData = formatOf(reply) === 'json' && parseJson(content) !== undefined;
    return { type: 'replace', format: isData ? 'json' : 'text', content };
  }
  const retryAfterMs = Number(header(reply.headers, 'retry-after-ms')) || null;
  return { type: 'raise', error: 'status', message: content, status: reply.status, retryAfterMs };
}

/** What the function returned or raised, for a person to read. */
export function outcomeText(reply: Reply): string {
  return isSuccess(reply) ? textOf(reply) : `raised ${textOf(reply)}`;
}

function textOf(reply: Reply): string {
  return reply.body.bytes().toString();
}

function formatOf({ headers }: Reply): ToolResult['format'] {
  const type = header(headers, 'content-type');
  return type === contentTypes.opaque ? 'opaque' : type === contentTypes.json ? 'json' : 'text';
}

function holdsData(reply: Reply): boolean {
  return isSuccess(reply) && formatOf(reply) !== 'opaque';
}

function changed(reply: Reply, change: (text: string) => string | undefined): Reply {
  const text = textOf(reply);
  const after = holdsData(reply) ? (change(text) ?? text) : text;
  return after === text ? reply : withBody(reply, after);
}

function halfOf<Item>(items: readonly Item[]): Item[] {
  return items.slice(0, Math.floor(items.length / 2));
}

function halfOfText(text: string): string {
  return halfOf([...text]).join('');
}

/** A list or an object keeps its type, and loses its later half. */
function halfOfData(text: string): string | undefined {
  const data = parseRoundedJson(text) ?? null;
  if (typeof data !== 'object' || data === null || Object.keys(data).length === 0) return undefined;
  if (!roundTrips(data)) return undefined;
  return JSON.stringify(isObject(data) ? Object.fromEntries(halfOf(Object.entries(data))) : halfOf(data));
}

function nothingLike(text: string, format: ToolResult['format']): string {
  const data = parseJson(text);
  if (Array.isArray(data)) return '[]';
  return isObject(data) ? '{}' : format === 'json' ? 'null' : '';
}
