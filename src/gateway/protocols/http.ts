import { STATUS_CODES } from 'node:http';
import { type HttpRequest, isSuccess, type Protocol, type Reply } from '../../core/call.ts';
import { header, isEventStream } from '../../core/headers.ts';
import { isObject, type Json, type JsonObject, parseJson, parseRoundedJson } from '../../core/json.ts';
import {
  cutInHalf,
  decoded,
  decodedText,
  garble,
  jsonReply,
  retryHeaders,
  wholeBody,
  withBody,
} from './content.ts';
import { appendedToPage, plantedInReply } from './planting.ts';

/** Any HTTP API. A call is named by its method and path, and JSON is understood where it turns up. */
export const httpProtocol: Protocol = {
  read: (request) => ({
    kind: asksForIcon(request) ? 'session' : 'tool',
    name: routeOf(request),
    effect: ['GET', 'HEAD', 'OPTIONS', 'QUERY'].includes(request.method) ? 'read' : 'write',
    arguments: argumentsOf(request),
  }),

  refusal: (status, retryAfterMs) =>
    jsonReply(status, { error: STATUS_CODES[status] ?? 'Error' }, retryHeaders(retryAfterMs)),

  cutShort: async (reply) => cutInHalf(reply, await contentOf(reply)),

  garbled: async (reply) => garble(reply, await contentOf(reply)),

  async emptied(reply) {
    const text = isSuccess(reply) ? (await contentOf(reply))?.toString().trim() : undefined;
    if (!text) return reply;
    const data = parseJson(text);
    const nothing = Array.isArray(data) ? '[]' : isObject(data) ? '{}' : '';
    return JSON.stringify(data) === nothing ? reply : withBody(reply, nothing);
  },

  async rewritten(reply, change) {
    if (isEventStream(reply.headers)) return reply;
    const text = (await wholeBody(reply))?.toString() ?? '';
    const data = parseRoundedJson(text);
    if (data === undefined || !roundTrips(data)) return reply;
    const changed = JSON.stringify(change(data));
    return changed === JSON.stringify(data) ? reply : withBody(reply, changed);
  },

  planted: plantedInReply,
  appended: appendedToPage,
};

/** A browser fetches a tab's icon unasked, at a moment of its own. As a call, it would take a fault meant for the agent. */
function asksForIcon({ method, path, headers }: HttpRequest): boolean {
  const isIcon = method === 'GET' && /^[^?]*\/(favicon|apple-touch-icon)[^/]*$/.test(path);
  return isIcon && (header(headers, 'accept') ?? '').startsWith('image/');
}

export function routeOf({ method, path }: HttpRequest): string {
  const pathname = path.includes('?') ? path.slice(0, path.indexOf('?')) : path;
  try {
    return `${method} ${pathname.includes('%') ? decodeURIComponent(pathname) : pathname}`;
  } catch {
    return `${method} ${pathname}`;
  }
}

export function queryOf(path: string): JsonObject | undefined {
  return path.includes('?') ? fields(path.slice(path.indexOf('?'))) : undefined;
}

/** The query's parameters, with the fields of a JSON or form body over them. Any other body is under `body`. */
function argumentsOf({ path, headers, body }: HttpRequest): JsonObject {
  const query = queryOf(path);
  if (body.length === 0) return query ?? {};
  const text = decodedText(body, headers);
  const type = header(headers, 'content-type') ?? '';
  const data = parseJson(text) ?? (type.includes('x-www-form-urlencoded') ? fields(text) : text);
  const own = isObject(data) ? data : { body: data, ...multipartFields(text, type) };
  return query ? { ...query, ...own } : own;
}

/** The text fields of a multipart form (RFC 7578). Its files are only in the body. */
function multipartFields(text: string, type: string): JsonObject {
  const boundary = /^multipart\/form-data.*boundary="?([^";]+)/i.exec(type)?.[1];
  if (boundary === undefined) return {};
  return fields(
    text.split(`--${boundary}`).flatMap((part): [string, string][] => {
      const end = part.indexOf('\r\n\r\n');
      const head = part.slice(0, Math.max(end, 0));
      const name = /; *name="?([^";\r]+)/i.exec(head)?.[1];
      return name === undefined || /; *filename/i.test(head) ? [] : [[name, part.slice(end + 4, -2)]];
    }),
  );
}

function fields(encoded: string | [string, string][]): JsonObject {
  const values = new Map<string, string[]>();
  for (const [name, value] of new URLSearchParams(encoded)) {
    const all = values.get(name) ?? [];
    values.set(name, all);
    all.push(value);
  }
  return Object.fromEntries([...values].map(([name, all]) => [name, all.length > 1 ? all : (all[0] ?? '')]));
}

/** A tool's event stream may never end, so its first piece stands for it. */
async function contentOf(reply: Reply): Promise<Buffer | undefined> {
  if (!isEventStream(reply.headers)) return wholeBody(reply);
  for await (const bytes of reply.body) return decoded(bytes, reply.headers);
  return undefined;
}

/** `parseRoundedJson` rounds an integer beyond 2^53, such as a 64-bit id, so writing it out again would change its value. */
export function roundTrips(data: Json): boolean {
  if (typeof data === 'number') return Math.abs(data) <= Number.MAX_SAFE_INTEGER;
  return typeof data !== 'object' || data === null || Object.values(data).every(roundTrips);
}
