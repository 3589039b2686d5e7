import { isUtf8 } from 'node:buffer';
import { unescape as unescapeQuery } from 'node:querystring';
import { header, withoutHeaders, withoutScheme } from '../../../../core/headers.ts';
import { isObject, type Json, parseJson } from '../../../../core/json.ts';
import {
  isPlainSetting,
  namesCredential,
  passwordsInUrls,
  REDACTED,
  redactor,
  shortestSecret,
  withoutKeyShapes,
} from '../../../../core/secrets.ts';
import type { HeaderList } from '../../../../core/step.ts';
import type { Entry } from './file.ts';

type IsSecret = (name: string, value: string) => boolean;

/** Tokens that are the protocol's bookkeeping, and open nothing. */
const bookkeeping =
  /idempoten|(page|next|continuation|pagination|cursor|sync)[_-]?token$|^access-control-|^www-authenticate$|-scopes$|^vary$/i;

/** A shorter cookie is more likely a setting, and a shorter `issueKey` a name. To hide it would blot it out of every reply. */
const shortestKey = 16;

/** In a header or a query, `key` and `signature` are credentials too. In a body they are more often plain data. */
function isSecretSetting(name: string, value: string): boolean {
  if (bookkeeping.test(name)) return false;
  if (namesCredential(name) || /^(key|sig|pass|pwd|jwt)$|session[_-]?id$/i.test(name)) return true;
  return !isPlainSetting(name, value) && (value.length >= shortestKey || !/key$/i.test(name));
}

/**
 * Tells a query's credentials from its data. A short `key` or `token` may name what is asked for, as in `?key=PROJ-1`.
 * It does if it is too short to guard anything, if the recording has another, or if a reply gives it as a field.
 */
function secretParameters(entries: readonly Entry[]): IsSecret {
  const asked = entries.flatMap(({ url, replyBody }) =>
    [...new URL(url).searchParams]
      .filter(
        ([name, value]) => /^(key|token)$/i.test(name) && value.length < shortestKey && value !== REDACTED,
      )
      .map(([name, value]) => ({ name, value, replyBody })),
  );
  const data = asked.filter(
    ({ name, value, replyBody }) =>
      value.length < shortestSecret ||
      asked.some((other) => other.name === name && other.value !== value) ||
      replyBody?.includes(JSON.stringify(value)),
  );
  return (name, value) =>
    isSecretSetting(name, value) && !data.some((each) => each.name === name && each.value === value);
}

export const isSecretField = (name: string): boolean => !bookkeeping.test(name) && namesCredential(name);

/**
 * The entries with no credential in them. A value that is one anywhere is hidden everywhere, since a reply may repeat
 * a key. `known` are secrets that were found in other ways.
 */
export function withoutSecrets(entries: readonly Entry[], known: readonly string[] = []): Entry[] {
  const isSecretParameter = secretParameters(entries);
  const redact = redactor([...known, ...entries.flatMap((entry) => secretsIn(entry, isSecretParameter))]);
  const inText = (text: string): string => withoutKeyShapes(redact(text));
  // Only in a header is a short password sure to be told from other text.
  const inHeaders = (headers: HeaderList): HeaderList =>
    withoutHeaders(headers, ['cookie', 'set-cookie']).map(([name, value]) => [
      name,
      isSecretSetting(name, value) ? REDACTED : inText(value),
    ]);
  const inSettings = (text: string, isSecret: IsSecret): string =>
    redact(text)
      .split(/(?<=[?&])/)
      .map((part) =>
        part.replace(
          /^([^=]*)=([^&]*)/,
          (_, name: string, value: string) =>
            `${name}=${isSecret(name, unescapeQuery(value)) ? REDACTED : withoutKeyShapes(value)}`,
        ),
      )
      .join('');
  const inBody = (body: Buffer, headers: HeaderList): Buffer => {
    if (!isUtf8(body))
      return Buffer.from(redact({ body: body.toString('base64'), encoding: 'base64' }).body, 'base64');
    const text = body.toString();
    if (parseJson(text) === undefined)
      return Buffer.from(isForm(headers) ? inSettings(text, isSecretField) : inText(text));
    // String by string, since to parse it and write it again would round its large numbers.
    return Buffer.from(
      text.replace(
        jsonStrings,
        (whole, name: string, colon: string | undefined, value: string | undefined) => {
          if (colon === undefined || value === undefined) return inString(whole);
          return `${inString(name)}${colon}${isSecretField(JSON.parse(name)) && value !== '""' ? `"${REDACTED}"` : inString(value)}`;
        },
      ),
    );
  };
  const inString = (literal: string): string => {
    const text: string = JSON.parse(literal);
    const hidden = inText(text);
    return hidden === text ? literal : JSON.stringify(hidden);
  };
  return entries.map((entry) => {
    const { origin, pathname, search } = new URL(entry.url);
    return {
      ...entry,
      url: origin + inText(pathname) + inSettings(search, isSecretParameter),
      headers: inHeaders(entry.headers),
      body: inBody(entry.body, entry.headers),
      replyHeaders: inHeaders(entry.replyHeaders),
      replyBody: entry.replyBody && inBody(entry.replyBody, entry.replyHeaders),
    };
  });
}

const jsonString = String.raw`"[^"\\]*(?:\\.[^"\\]*)*"`;

/** A string, and its value if it is the name of a field that holds text. */
const jsonStrings = new RegExp(String.raw`(${jsonString})(?:(\s*:\s*)(${jsonString}))?`, 'g');

const isForm = (headers: HeaderList): boolean =>
  /x-www-form-urlencoded/i.test(header(headers, 'content-type') ?? '');

function secretsIn(
  { url, headers, body, replyHeaders, replyBody }: Entry,
  isSecretParameter: IsSecret,
): string[] {
  const inHeaders = [...headers, ...replyHeaders].flatMap(([name, value]) => {
    if (/^(set-)?cookie$/i.test(name)) {
      const cookies = value
        .split(';', /^set/i.test(name) ? 1 : undefined)
        .map((pair) => pair.slice(pair.indexOf('=') + 1));
      return cookies.filter(({ length }) => length >= shortestKey);
    }
    if (!isSecretSetting(name, value)) return [];
    const login = /^basic /i.test(value)
      ? Buffer.from(withoutScheme(value), 'base64').toString().split(':')
      : [];
    // With no password, the user's name is the key.
    return [withoutScheme(value), login[1] || (login[0] ?? '')];
  });
  const inQuery = [...new URL(url).searchParams].flatMap(([name, value]) =>
    isSecretParameter(name, value) ? value : [],
  );
  const inBodies = [dataIn(body, headers), replyBody && dataIn(replyBody, replyHeaders)].flatMap((data) =>
    secretFields(data),
  );
  return [...inHeaders, ...inQuery, ...inBodies, ...passwordsInUrls(url)];
}

function dataIn(body: Buffer, headers: HeaderList): Json | undefined {
  const text = body.toString();
  return parseJson(text) ?? (isForm(headers) ? Object.fromEntries(new URLSearchParams(text)) : undefined);
}

function secretFields(data: Json | undefined, name = ''): string[] {
  if (typeof data === 'string') return isSecretField(name) ? [data] : [];
  if (Array.isArray(data)) return data.flatMap((item) => secretFields(item, name));
  return isObject(data) ? Object.entries(data).flatMap(([field, value]) => secretFields(value, field)) : [];
}
