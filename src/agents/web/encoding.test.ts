import fc from 'fast-check';
import { SaxesParser } from 'saxes';
import { expect, test } from 'vitest';
import { addressOf, formType, payloadOf } from './encoding.ts';

const texts = fc.oneof(
  fc.constantFrom('Marks & Spencer', '1 + 1 = 100%', '"a" \\ <b>]]>', '${input} {{n}}', '42'),
  fc.string({ unit: 'grapheme' }),
);
const turnOf = (input) => ({
  scope: { values: { n: 2 }, references: { input, 'shop.url': 'http://shop/?a=1&b=2', messages: '[1]' } },
  messages: [{ role: 'user', content: input }],
});
const sent = async (template, contentType, input) => {
  const payload = await payloadOf(template, contentType, turnOf(input));
  return new Response(payload.body, { headers: { 'content-type': payload.contentType } });
};

test('a value arrives whole in a form, written as a map or as text', () =>
  fc.assert(
    fc.asyncProperty(texts, async (input) => {
      const fields = { q: '${input}', at: '${shop.url}', n: ['{{n}}', 3] };
      for (const [template, type] of [
        [fields, formType],
        [fields, 'multipart/form-data'],
        ['q=${input}&at=${shop.url}&n={{n}}&n=3', `${formType}; charset=utf-8`],
      ])
        expect([...(await (await sent(template, type, input)).formData())]).toEqual([
          ['q', input],
          ['at', 'http://shop/?a=1&b=2'],
          ['n', '2'],
          ['n', '3'],
        ]);
    }),
    { numRuns: 30 },
  ));

test('a value arrives whole in JSON that is written as text, in quotes or not', () =>
  fc.assert(
    fc.asyncProperty(texts, async (input) => {
      const template = '{"a\\"": "Say ${input}!", "b": ${input}, "n": {{n}}, "m": ${messages}}';
      expect(await (await sent(template, 'application/json', input)).json()).toEqual({
        'a"': `Say ${input}!`,
        b: input,
        n: 2,
        m: [1],
      });
    }),
  ));

test('a value arrives whole in XML', () =>
  fc.assert(
    fc.asyncProperty(texts, async (input) => {
      const parser = new SaxesParser();
      let read = '';
      parser.on('opentag', ({ attributes }) => (read += attributes.q));
      for (const event of ['text', 'cdata']) parser.on(event, (text) => (read += text));
      const xml = await sent('<a q="${input}">${input}<![CDATA[${input}]]></a>', 'text/xml', input);
      parser.write(await xml.text()).close();
      expect(read).toBe(input.repeat(3));
    }),
  ));

test('plain text is left alone, and so is a value that is the whole body', async () => {
  expect(await (await sent('Q: ${input}', undefined, 'a & "b"')).text()).toBe('Q: a & "b"');
  expect(await (await sent('${input}', 'application/json', '{"a":1}')).json()).toEqual({ a: 1 });
});

test('in an address, a reference is encoded only as the value of a field', () => {
  const { scope } = turnOf('a/b & c');
  expect(addressOf('${shop.url}', scope)).toBe('http://shop/?a=1&b=2');
  const url = new URL(addressOf('http://app/${input}?q=${input}&at=${shop.url}', scope));
  expect([url.pathname, Object.fromEntries(url.searchParams)]).toEqual([
    '/a%2Fb%20%26%20c',
    { q: 'a/b & c', at: 'http://shop/?a=1&b=2' },
  ]);
});
