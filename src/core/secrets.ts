import { isObject, type Json, parseJson } from './json.ts';
import type { HeaderList } from './step.ts';
import { escapeRegExp } from './text.ts';

// What is a secret, by its name, its value or its shape, and how one is found and hidden in text, keys and bytes.

export const REDACTED = '[redacted]';

/** From this length on, a value is taken not to turn up by chance. */
export const shortestSecret = 8;

export type Redact = <Value>(value: Value) => Value;

/** How the name of a credential ends. */
export const credentialName =
  '(?:passw(?:or)?d|passphrase|[_-]pwd|secret|token|(?:api|access|private|secret)[_-]?key|authorization|cookie|credentials?)';
const endsAsCredential = new RegExp(`${credentialName}$`, 'i');

/** Whether a header or a field surely holds a credential. `Idempotency-Key`, which diagnosis reads, does not. */
export function namesCredential(name: string): boolean {
  return endsAsCredential.test(name) && !/^access-control-/i.test(name);
}

/** Whether a variable, flag, parameter or configured header may hold a secret. In doubt, it does. */
export function soundsSecret(name: string): boolean {
  return /key|token|secret|passw|passphrase|[_-](pass|pwd)$|credential|auth|cookie|signature/i.test(name);
}

/** Whether a setting that sounds like a secret is plainly none: a count, an author, or where a secret is kept. */
export function isPlainSetting(name: string, value: string): boolean {
  return (
    !soundsSecret(name.replace(/author(?!iz)/gi, ' ')) ||
    (/tokens|token.?(limit|budget|count)|max.*token/i.test(name) && /^\d[\d_,.]*[km]?$/i.test(value)) ||
    /[-_](file|path|dir|mode|type|method|provider|version)$/i.test(name) ||
    /^-*(tokeni[sz]er|keywords?|(sort|primary|partition|cache)[-_]key)$/i.test(name)
  );
}

const placeholder =
  /^(.{0,2}|(.)\2+|true|false|yes|off|none|null|nil|n\/a|any|empty|unset|unused|ignored|dummy|fake|mock|stub|test|testing|example|demo|dev|local|foo|bar|key|api-?key|token|no-?key|ollama|vllm|llama|sk-(\w{0,2}|x+|none|test|fake|mock))$/i;

/**
 * What can be done about a secret's value. A `placeholder`, such as the key "ollama", guards nothing. An `ordinary`
 * word or small number cannot be hidden without blotting out text that has nothing to do with it.
 */
export function kindOfValue(given: string): 'hideable' | 'placeholder' | 'ordinary' {
  const value = given.trim();
  if (value.length >= shortestSecret) return 'hideable';
  if (placeholder.test(value)) return 'placeholder';
  return /^(.{3}|\p{L}\p{Ll}*|\p{Lu}+|[\d.]{0,5})$/u.test(value) ? 'ordinary' : 'hideable';
}

const urlPassword = /(?<=:\/\/[^\s/:@"]{0,64}:)[^\s/@"]{1,256}(?=@)/g;
const inHeader =
  /(?:authorization|api-?key|-(?:token|secret|password|passphrase)): *(?:(?:bearer|basic|token) +)?([^\s"'$]+)(?![^\s"'])(?<!bearer)/gi;

/** The secrets in a command line or an address: `--api-key VALUE`, `token=VALUE`, a header, and a URL's password. */
export function secretsInLine(line: string, isSecretName: (name: string) => boolean): string[] {
  const settings = line.matchAll(
    /(?:(?<=^|\s)(-[\w-]+) +|(?<![\w-])([\w-]+)=)(?=["']?([^\s"'&$-][^\s"'&]*))/g,
  );
  return [
    ...[...settings].flatMap(([, flag = '', name = flag, value = '']) =>
      isSecretName(name) && !isPlainSetting(name, value) ? value : [],
    ),
    ...passwordsInUrls(line),
    ...[...line.matchAll(inHeader)].map(([, value = '']) => value),
  ];
}

/** Each as it is written, and with its percent escapes undone. */
export function passwordsInUrls(text: string): string[] {
  return (text.match(urlPassword) ?? []).flatMap((password) => [
    password,
    new URLSearchParams(`p=${password.replace(/[+&]/g, encodeURIComponent)}`).get('p') ?? password,
  ]);
}

const originalHeaders = new WeakMap<HeaderList, HeaderList>();

/** Headers as they are recorded, with no credential in them. */
export function maskedHeaders(headers: HeaderList): HeaderList {
  if (!headers.some(([name]) => aboutKey(name).isCredential)) return headers;
  const masked: HeaderList = headers.map(([name, value]) => [name, namesCredential(name) ? REDACTED : value]);
  originalHeaders.set(masked, headers);
  return masked;
}

/** Masked headers as they were sent. Only the trial that is under way has those: a record gives back its own. */
export function headersAsSent(headers: HeaderList): HeaderList {
  return originalHeaders.get(headers) ?? headers;
}

const entities: Record<string, string> = { '&': 'amp', '<': 'lt', '>': 'gt', '"': 'quot', "'": 'apos' };

function hexPattern(hex: string): string {
  return hex.replace(/[a-f]/g, (digit) => `[${digit}${digit.toUpperCase()}]`);
}

/** One character as it is, or escaped for a URL, JSON or HTML. The first two may have been applied twice. */
function characterPattern(character: string): string {
  const bytes = Buffer.from(character);
  const units = Buffer.from(character, 'utf16le').swap16().toString('hex');
  const code = character.codePointAt(0) ?? 0;
  const spellings = [
    `\\\\{0,3}${escapeRegExp(character)}`,
    bytes.toString('hex').replace(/../g, (byte) => `%(?:25)?${hexPattern(byte)}`),
    units.replace(/..../g, (unit) => `\\\\{1,2}u${hexPattern(unit)}`),
    // Its UTF-8, in bytes that are read as Latin-1.
    ...(bytes.length > 1 ? [bytes.toString('latin1')] : []),
    ...(character in entities ? [`&(?:${entities[character]}|#0?${code}|#x${code.toString(16)});`] : []),
  ];
  return `(?:${spellings.join('|')})`;
}

/** Any white space stands for any other, since a check's result shows several lines on one. */
const spacePattern = String.raw`(?:\s|\+|%(?:20|0[9aAdD])|\\{1,2}[nrt])+`;

/** A long secret is as good as given away in another letter case. A short one may then be an ordinary word. */
function textPattern(secret: string): string {
  return secret.replace(/\s+|\\+|[^\d_]/gu, (found) => {
    const cases =
      secret.length < shortestSecret ? [found] : [found, found.toLowerCase(), found.toUpperCase()];
    const forms = [...new Set(cases)].filter(({ length }) => length === found.length);
    if (/[A-Za-z]/.test(found)) return forms.length > 1 ? `[${forms.join('')}]` : found;
    if (found.startsWith('\\')) return `(?:\\\\|%5[cC]){${found.length},${4 * found.length}}`;
    return found.trim() === '' ? spacePattern : `(?:${forms.map(characterPattern).join('|')})`;
  });
}

/**
 * The bytes inside longer base64, as in a Basic header. They may start at any of the three places in a group, and
 * the characters at each end also hold bits of their neighbours.
 */
function base64Patterns(bytes: Buffer): string[] {
  const digits = [...'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789', '+\\-', '/_'];
  const bits = [...bytes].map((byte) => byte.toString(2).padStart(8, '0')).join('');
  return [0, 8, 16].map((before) =>
    (`${'.'.repeat(before)}${bits}`.match(/.{1,6}/g) ?? [])
      .map((six, at) => {
        if (six === '......') return '';
        const fits = new RegExp(`^${six}`);
        const choices = /^[01]{6}$/.test(six)
          ? digits[Number.parseInt(six, 2)]
          : digits.filter((_, value) => fits.test(value.toString(2).padStart(6, '0'))).join('');
        const digit = choices?.length === 1 ? choices : `(?:[${choices}]|%2[BF])`;
        // Tools break their lines at 64 or 76 characters, and so between groups.
        return at > 0 && at % 4 === 0 ? `(?:\\r?\\n|\\\\n)?${digit}` : digit;
      })
      .join(''),
  );
}

/** The number of a card, an account or a person is written in groups or without them. */
function regroupedPatterns(secret: string): string[] {
  const characters = secret.replace(/[ -]/g, '');
  return /^([A-Z]{2}\d\d[A-Z\d]{11,30}|\d{9,34})$/.test(characters) ? [[...characters].join('[ -]?')] : [];
}

/** Compiling a pattern takes time with the square of its length, so a long key is known by this much of each end. */
const endLength = 256;

function patternsOf(secret: string): string[] {
  if (secret.length > 2 * endLength + 8) {
    const [head, tail] = [secret.slice(0, endLength), secret.slice(-endLength)].map((end) =>
      patternsOf(end.trim()).join('|'),
    );
    return [`(?:${head})[^]{0,${4 * secret.length}}?(?:${tail})`];
  }
  const bytes = Buffer.from(secret);
  const hex = bytes.toString('hex');
  const exact = [hex, hex.toUpperCase(), escapeRegExp(Buffer.from(secret, 'utf16le').toString('latin1'))];
  if (secret.length >= shortestSecret)
    return [textPattern(secret), ...regroupedPatterns(secret), ...base64Patterns(bytes), ...exact];
  // A short one counts only as a whole word, which may follow an escape such as \n or %3D.
  const word = String.raw`(?<=^|[^A-Za-z\d]|\\[nrt]|%[\dA-Fa-f]{2})${textPattern(secret)}(?![A-Za-z\d])`;
  return [word, ...(secret.length >= 6 ? [...base64Patterns(bytes), ...exact] : [])];
}

/** The longest first, so that no part is left of one that holds another. */
function hideable(secrets: readonly string[]): string[] {
  const values = secrets.map((secret) => secret.trim()).filter((value) => kindOfValue(value) === 'hideable');
  return [...new Set(values)].sort((a, b) => b.length - a.length);
}

/** Finds a secret in text or bytes, in any usual encoding. White space around its value is no part of it. */
export function finder(secret: string): (within: string | Buffer) => boolean {
  const pattern = new RegExp(patternsOf(secret.trim()).join('|'));
  return (within) => pattern.test(typeof within === 'string' ? within : within.toString('latin1'));
}

/** Hides these secrets wherever `finder` would find them, and where a message has cut one short with an ellipsis. */
export function redactor(secrets: readonly string[]): Redact {
  const values = hideable(secrets);
  if (values.length === 0) return (value) => value;
  // The mark matches itself, so that hiding twice changes nothing.
  const patterns = [...values.flatMap(patternsOf), escapeRegExp(REDACTED)];
  const whole = new RegExp(patterns.join('|'), 'g');
  const clipped = new RegExp(values.flatMap(clippingsOf).map(escapeRegExp).join('|') || '(?!)', 'g');
  const hide = (text: string, mark: (found: string) => string): string => {
    const rest = hiddenAcrossEvents(text.replace(whole, mark), whole);
    return rest.includes('…') ? rest.replace(clipped, mark) : rest;
  };
  return <Value>(value: Value) => hiddenIn(value as Json, hide) as Value;
}

const secondEvent = /\n(?:data: ?)?\{"/;
const textField = /"(\w{1,40})": ?"((?:[^"\\]|\\.){1,2000})"/g;

/** A streamed reply sends text in pieces, under one key of event after event, so a secret may lie across several. */
function hiddenAcrossEvents(stream: string, secrets: RegExp): string {
  if (!secondEvent.test(stream)) return stream;
  const joined = new Map<string, string>();
  for (const [, key = '', piece] of stream.matchAll(textField))
    joined.set(key, (joined.get(key) ?? '') + piece);
  const fields = new Map<string, { text: string; found: RegExpExecArray[]; read: number }>();
  for (const [key, text] of joined) {
    const found = [...text.matchAll(secrets)].filter(([match]) => match !== REDACTED);
    if (found.length > 0) fields.set(key, { text, found, read: 0 });
  }
  if (fields.size === 0) return stream;
  return stream.replace(textField, (written, key: string, piece: string) => {
    const field = fields.get(key);
    if (!field) return written;
    const [start, end] = [field.read, field.read + piece.length];
    field.read = end;
    let [rest, at] = ['', start];
    for (const { index, 0: secret } of field.found) {
      if (index >= end || index + secret.length <= start) continue;
      if (index >= start) rest += field.text.slice(at, index) + REDACTED;
      at = Math.min(end, index + secret.length);
    }
    return `${written.slice(0, -piece.length - 1)}${rest}${field.text.slice(at, end)}"`;
  });
}

function clippingsOf(secret: string): string[] {
  const lengths = Math.min(secret.length, 256) - shortestSecret;
  return Array.from({ length: lengths }, (_, more) => `${secret.slice(0, shortestSecret + more)}…`);
}

/** A secret that is a word or a number, such as "password", may also be one of the record's own keys or figures. */
const holdsOthersData = /^(arguments|given|before|after)$/;

type Hide = (text: string, mark: (found: string) => string) => string;

const asMark = (): string => REDACTED;
/** Keeps the length where it can, since binary formats count their bytes. */
const asPaddedMark = ({ length }: string): string => REDACTED.padEnd(length, '*');

function hiddenIn(value: Json, hide: Hide, isData = false): Json {
  if (typeof value === 'string') return hide(value, asMark);
  if (typeof value === 'number') {
    // The record's own figures are short, or round as limits are.
    const mayBeOwn = !isData && (value < 10 ** (shortestSecret - 1) || value % 1000 === 0);
    return !mayBeOwn && hide(String(value), asMark) === REDACTED ? REDACTED : value;
  }
  if (Array.isArray(value)) return value.map((item) => hiddenIn(item, hide, isData));
  if (!isObject(value)) return value;
  const entries = new Map<string, Json>();
  for (const [key, item] of Object.entries(value)) {
    const stem = !isData && /^[A-Za-z]{1,15}$/.test(key) ? key : hide(key, asMark);
    let name = stem;
    for (let number = 2; entries.has(name); number++) name = `${stem} ${number}`;
    const isBytes = key === 'body' && value.encoding === 'base64' && typeof item === 'string' && !isData;
    entries.set(
      name,
      isBytes ? hiddenInBytes(item, hide) : hiddenIn(item, hide, isData || holdsOthersData.test(key)),
    );
  }
  return Object.fromEntries(entries);
}

function hiddenInBytes(base64: string, hide: Hide): string {
  const bytes = Buffer.from(base64, 'base64').toString('latin1');
  const rest = hide(bytes, asPaddedMark);
  return rest === bytes ? base64 : Buffer.from(rest, 'latin1').toString('base64');
}

/** The start of a word, which in JSON's text may follow an escape. */
const start = String.raw`(?<=^|[^\w-]|\\[nrt]|%[\dA-F]{2})`;
const named = String.raw`${credentialName}\\?["']? ?[:=] ?`;

/** Every repeat is bounded or cannot overlap the next, so that no text makes these slow. */
const keyShapes = [
  /-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:[^-"]|-(?!----)){0,20000}(?:-----END [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----)?/g,
  new RegExp(
    String.raw`${start}(?:[spr]k[-_](?=[\w-]{0,200}[\dA-Z])|(?:gh[pousr]|github_pat|whsec|gsk|npm|hf)_(?=\w{0,200}[\dA-Z]|[a-z]{30})|glpat-|xox[abeprs]-|xai-(?=\w{20})|pypi-AgE|ya29\.|AIza)[\w-]{16,}`,
    'g',
  ),
  new RegExp(String.raw`${start}(?:AKIA|ASIA)[A-Z\d]{16}\b`, 'g'),
  new RegExp(String.raw`${start}eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*`, 'g'),
  /(?<=\bBearer )(?!auth(?:entic|oriz)ation)[\w.~+/=-]{12,}/gi,
  /(?<=authorization\\?["']?[:=,] ?\\?["']?(?:Basic|Token) )[\w+/=-]{8,}/gi,
  urlPassword,
  // With no digit, it is more likely prose or code, as in "password: required" and "token = self.token".
  new RegExp(String.raw`(?<=${named}(?:\\?["'])?)(?=[\w.~+/=!@#%^*-]{0,64}\d)[\w.~+/=!@#%^*-]{7,}`, 'gi'),
];

/** Most text has none of these, and is spared the slower patterns. */
const mayHoldKey = new RegExp(
  String.raw`PRIVATE KEY|[spr]k[-_]|(?:gh[pousr]|_pat|whsec|npm|hf)_|glpat-|xox|xai-|pypi-|ya29|AIza|A[KS]IA|eyJ|Bearer |:\/\/[^\s/@]{1,330}@|${named}|authorization`,
  'i',
);

/** Hides what has the shape of a credential, for text whose secrets no spec names. */
export function withoutKeyShapes(text: string): string {
  if (!mayHoldKey.test(text)) return text;
  return keyShapes.reduce((rest, shape) => rest.replace(shape, REDACTED), text);
}

/** An import has the same few keys in millions of objects, and a trial the same few headers. */
const knownKeys = new Map<string, { shown: string; isCredential: boolean }>();

function aboutKey(key: string): { shown: string; isCredential: boolean } {
  const known = knownKeys.get(key) ?? { shown: withoutKeyShapes(key), isCredential: namesCredential(key) };
  if (knownKeys.size < 1000 && key.length < 100) knownKeys.set(key, known);
  return known;
}

/**
 * As `withoutKeyShapes` for a whole value. It also hides the text of a field that is named as a credential. A value
 * with nothing to hide is given back as it is.
 */
export function withoutCredentials<Value>(value: Value): Value {
  return credentialsHidden(value as Json) as Value;
}

function credentialsHidden(given: Json): Json {
  if (typeof given === 'string') return credentialsHiddenInText(given);
  if (Array.isArray(given)) {
    const items = given.map(credentialsHidden);
    return items.some((item, at) => item !== given[at]) ? items : given;
  }
  if (!isObject(given)) return given;
  let changed: Map<string, [string, Json]> | undefined;
  for (const key in given) {
    const item = given[key] as Json;
    const { shown, isCredential } = aboutKey(key);
    const isSecret = isCredential && typeof item === 'string' && kindOfValue(item) === 'hideable';
    const rest = isSecret ? REDACTED : credentialsHidden(item);
    if (shown === key && rest === item) continue;
    changed ??= new Map();
    changed.set(key, [shown, rest]);
  }
  if (!changed) return given;
  return Object.fromEntries(Object.entries(given).map((entry) => changed.get(entry[0]) ?? entry));
}

/** JSON in a string is read as data, since a replacement could break it. */
function credentialsHiddenInText(text: string): string {
  if (!mayHoldKey.test(text)) return text;
  const data = /^\s*[[{]/.test(text) ? parseJson(text) : undefined;
  if (data === undefined) return withoutKeyShapes(text);
  const rest = credentialsHidden(data);
  return rest === data ? text : JSON.stringify(rest);
}
