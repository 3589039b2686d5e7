// Fills in the templates of a request. Each value is encoded for the place where it lands, so that it arrives as it was.

import { asText, isObject, type Json, mapValues, parseJson } from '../../core/json.ts';
import type { Message } from '../../core/model.ts';
import { expandJson, lookUp, type Placeholder, type Scope, tokenize } from '../../core/template.ts';

export const formType = 'application/x-www-form-urlencoded';
export const history = '${messages}';

/** Gives the text for a value. `before` is the template's own text up to it. */
type Encode = (value: Json, placeholder: Placeholder, before: string) => string;

function filledText(template: string, scope: Scope, encode: Encode): string {
  let before = '';
  return tokenize(template)
    .map((token) => {
      if (token.type !== 'text') return encode(lookUp(token, scope), token, before);
      before += token.text;
      return token.text;
    })
    .join('');
}

/** The input and a task's variables are always data. A reference may be an address, or another piece of the request. */
function isData({ type, name }: Placeholder): boolean {
  return type === 'variable' || name === 'input' || name === 'messages';
}

/** For an address or a form. A reference is encoded only as the value of a field. */
const percentEncoded =
  (field: RegExp): Encode =>
  (value, placeholder, before) =>
    isData(placeholder) || field.test(before)
      ? // Through UTF-8 first, since a lone surrogate cannot be encoded.
        encodeURIComponent(Buffer.from(asText(value)).toString())
      : asText(value);

const inJson: Encode = (value, placeholder, before) => {
  const isQuoted = before.replace(/\\./gs, '').split('"').length % 2 === 0;
  if (isQuoted) return JSON.stringify(asText(value)).slice(1, -1);
  const mayBeJson = placeholder.type === 'reference' && placeholder.name !== 'input';
  return mayBeJson && parseJson(asText(value)) !== undefined ? asText(value) : JSON.stringify(value);
};

const inXml: Encode = (value, _placeholder, before) =>
  before.lastIndexOf('<![CDATA[') > before.lastIndexOf(']]>')
    ? asText(value).replaceAll(']]>', ']]]]><![CDATA[>')
    : asText(value).replace(/[&<>"'\r]/g, (mark) => `&#${mark.charCodeAt(0)};`);

/** By media type. Strings in GraphQL are escaped as they are in JSON. */
const encodings: readonly [RegExp, Encode][] = [
  [/^application\/x-www-form-urlencoded$/, percentEncoded(/=[^&]*$/)],
  [/json|\/graphql$/, inJson],
  [/[/+](xml|html)$/, inXml],
];

export function addressOf(template: string, scope: Scope): string {
  return filledText(template, scope, percentEncoded(/\?(.*&)?[^&]*=[^&]*$/s));
}

/** `${messages}` alone is the list, and as an item of a list it is spread into it. */
export function filled(template: Json, scope: Scope, messages: readonly Message[]): Json {
  const said = messages.map(({ role, content }) => ({ role, content }));
  function fill(part: Json): Json {
    if (part === history) return said;
    if (Array.isArray(part)) return part.flatMap((item) => (item === history ? said : [fill(item)]));
    return isObject(part) ? mapValues(part, fill) : expandJson(part, scope);
  }
  return fill(template);
}

export interface Payload {
  contentType: string;
  body: string | Uint8Array;
}

/** A body from its template. Without a `contentType`, text is sent as plain text and anything else as JSON. */
export async function payloadOf(
  template: Json,
  contentType: string | undefined,
  { scope, messages }: { scope: Scope; messages: readonly Message[] },
): Promise<Payload> {
  const mediaType = contentType?.split(';')[0]?.trim().toLowerCase() ?? '';
  if (typeof template === 'string' && template !== history) {
    const [, encode = asText] = encodings.find(([types]) => types.test(mediaType)) ?? [];
    // A template that is only a placeholder has no syntax of its own: the value is the whole document.
    const body = filledText(template, scope, tokenize(template).length > 1 ? encode : asText);
    return { contentType: contentType ?? 'text/plain; charset=utf-8', body };
  }
  const value = filled(template, scope, messages);
  if (!contentType || !isObject(value) || ![formType, 'multipart/form-data'].includes(mediaType))
    return { contentType: contentType ?? 'application/json', body: JSON.stringify(value) };

  // A list of plain values repeats its field. Any other structure is one field of JSON.
  const fields = Object.entries(value).flatMap(([name, held]) =>
    (Array.isArray(held) && !held.some(isObject) ? held : [held]).map((item): [string, string] => [
      name,
      asText(item ?? ''),
    ]),
  );
  if (mediaType === formType) return { contentType, body: new URLSearchParams(fields).toString() };
  const form = new FormData();
  for (const [name, text] of fields) form.append(name, text);
  const encoded = new Response(form);
  return {
    contentType: encoded.headers.get('content-type') ?? contentType,
    body: new Uint8Array(await encoded.arrayBuffer()),
  };
}
