import { PassThrough } from 'node:stream';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Body } from '../../core/call.ts';
import { Peer } from '../../env/services/wire/peer.ts';
import { decoded } from './content.ts';
import { httpProtocol } from './http.ts';
import { eventOf, firstMessage, messagesIn } from './mcp/framing.ts';
import { parseMessage } from './mcp/message.ts';
import { cutMessage, cutOpening, Fields, message } from './postgres/messages.ts';
import { statementsIn } from './postgres/sql.ts';
import { cutCommand, cutValue, encode, jsonOf } from './redis/resp.ts';
import { unchunked } from './s3/operation.ts';
import { textsIn } from './s3/xml.ts';

const bytes = fc.uint8Array().map((array) => Buffer.from(array));
const text = fc.string({ unit: 'grapheme' });
const madeOf = (...parts) => fc.string({ unit: fc.constantFrom(...parts), size: 'medium' });
const cuts = fc.array(fc.nat());

function inPieces(whole, places) {
  const ends = [...places.map((at) => at % (whole.length + 1)), whole.length].sort((a, b) => a - b);
  return ends.map((end, at) => whole.subarray(ends[at - 1] ?? 0, end));
}

/** A RESP value, as its bytes and its meaning. */
const { value: respValue } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.integer().map((n) => [`:${n}\r\n`, n]),
    fc.constantFrom(['_\r\n', null], ['$-1\r\n', null], ['#f\r\n', false], ['+\r\n', '']),
    fc.oneof(text, madeOf('\r\n', '$1')).map((s) => [`$${Buffer.byteLength(s)}\r\n${s}\r\n`, s]),
    fc
      .array(tie('value'), { maxLength: 4 })
      .map((items) => [`*${items.length}\r\n${items.map(([w]) => w).join('')}`, items.map(([, v]) => v)]),
  ),
}));

describe.each([
  ['Redis commands', cutCommand, fc.array(bytes).map(encode)],
  ['Redis replies', cutValue, respValue.map(([wire]) => Buffer.from(wire))],
  ['PostgreSQL messages', cutMessage, bytes.map((body) => message('Q', body))],
  ['PostgreSQL openings', cutOpening, bytes.map((body) => message('', body))],
])('%s', (_, cut, frame) => {
  it('are each read as soon as they are whole, however the stream is split', () => {
    fc.assert(
      fc.property(fc.array(frame), cuts, (frames, places) => {
        const peer = new Peer(new PassThrough(), cut);
        const read = [];
        for (const piece of inPieces(Buffer.concat(frames), places)) {
          peer.socket.emit('data', piece);
          for (let next = peer.take(); next; next = peer.take()) read.push(next.bytes);
        }
        expect(read).toEqual(frames);
      }),
    );
  });

  it('when damaged give a frame, a wait for more or a refusal, so that a reader never spins', () => {
    fc.assert(
      fc.property(
        frame,
        fc.array(fc.tuple(fc.nat(), fc.constantFrom(...Buffer.from('\0\xff-*$9\r\n')))),
        (whole, edits) => {
          const damaged = Buffer.from(whole);
          for (const [at, byte] of edits) damaged[at % damaged.length] = byte;
          let read: ReturnType<typeof cut>;
          try {
            read = cut(damaged);
          } catch (error) {
            return void expect(error.constructor).toBe(Error);
          }
          if (typeof read === 'number') return void expect(read).toBeGreaterThan(damaged.length);
          expect(read.bytes.length).toBeGreaterThan(0);
          expect(read.bytes).toEqual(damaged.subarray(0, read.bytes.length));
        },
      ),
      { numRuns: 500 },
    );
  });
});

it('Redis: a reply means what was written', () => {
  fc.assert(
    fc.property(
      respValue,
      ([wire, value]) => void expect(jsonOf(cutValue(Buffer.from(wire)))).toEqual(value),
    ),
  );
});

it.each([
  ['x'.repeat(70_000), 'too long'],
  [`*1\r\n$${'1'.repeat(2 ** 21)}`, 'too long'],
  ['*1000001\r\n', 'too many words'],
])('Redis: a runaway command is refused before its end (%#)', (start, reason) => {
  expect(() => cutCommand(Buffer.from(start))).toThrow(reason);
});

it('PostgreSQL: fields are read back, and a message cut short is refused', () => {
  const word = text.filter((s) => !s.includes('\0'));
  fc.assert(
    fc.property(word, fc.integer(), bytes, fc.nat(), (name, number, value, at) => {
      const { body } = cutMessage(message('B', name, number, value.length, value));
      const read = (part) => {
        const fields = new Fields({ body: part });
        return [fields.text(), fields.int32(), fields.value()];
      };
      expect(read(body)).toEqual([name, number, value]);
      expect(() => read(body.subarray(0, at % body.length))).toThrow('too short');
    }),
  );
});

it('PostgreSQL: nothing inside quotes or comments ends a statement', () => {
  const inner = madeOf(';', "'", '"', '\\', '--', '(', '$', 'end', ' ', '\n');
  const quoted = fc.oneof(
    inner.map((s) => `'${s.replaceAll("'", "''")}'`),
    inner.map((s) => `"${s.replaceAll('"', '""')}"`),
    inner.map((s) => `E'${s.replace(/['\\]/g, '\\$&')}'`),
    inner.map((s) => `$tag$${s}$tag$`),
  );
  fc.assert(
    fc.property(fc.array(quoted), inner, (values, remark) => {
      const sql = values.map((value) => `select /* /* ${remark} */ ; */ ${value}`).join(';');
      const read = statementsIn(sql).map((tokens) => tokens.map((token) => token.text));
      expect(read).toEqual(values.map((value) => ['select', value]));
    }),
  );
});

it('MCP: a stream gives the same messages however it is split, even inside a character', async () => {
  const lines = fc
    .array(text, { minLength: 1 })
    .map((all) => all.map((said, id) => JSON.stringify({ jsonrpc: '2.0', id, result: { said } })));
  await fc.assert(
    fc.asyncProperty(lines, cuts, async (sent, places) => {
      const body = new Body();
      const reply = { status: 200, headers: [['content-type', 'text/event-stream']], body };
      const seen = [];
      const reading = firstMessage(reply, (each) => seen.push(each) === sent.length);
      for (const piece of inPieces(Buffer.concat(sent.map(eventOf)), places)) body.push(piece);
      body.close('complete');
      await reading;
      expect(seen).toEqual(sent.map((line) => parseMessage(line)));
      expect(messagesIn(reply)).toEqual(seen);
    }),
  );
});

it('S3: any text is read back from XML, escaped or as CDATA', () => {
  const key = fc.oneof(text, madeOf('<Key>', '</Key>', '&', 'amp;', '&#60;', ']]'));
  const escaped = (s) => s.replace(/[&<>]|[^ -~]/gu, (c) => `&#${c.codePointAt(0)};`);
  fc.assert(
    fc.property(fc.array(key), (keys) => {
      expect(textsIn(`<List>${keys.map((s) => `<Key>${escaped(s)}</Key>`).join('')}</List>`, 'Key')).toEqual(
        keys,
      );
    }),
  );
  expect(textsIn('<List><Key><![CDATA[a&amp;]]></Key><Key>open', 'Key')).toEqual(['a&amp;']);
  expect(textsIn('<?xml version="1.0"?><Key x="1">&#1;\x02\x85\u2028</Key>', 'Key')).toEqual([
    '\x01\x02\x85\u2028',
  ]);
});

it('S3: a streamed upload of nonsense is refused, or has the length that it declared', () => {
  const headers = [
    ['x-amz-content-sha256', 'STREAMING-UNSIGNED-PAYLOAD-TRAILER'],
    ['x-amz-decoded-content-length', '1'],
  ];
  fc.assert(
    fc.property(madeOf('0\r\n', '1\r\n', 'a\r\n', '-1', 'ffffffff', ';'), (body) => {
      expect(unchunked({ headers, body: Buffer.from(body) })?.body.length ?? 1).toBe(1);
    }),
  );
});

it("HTTP: a form's fields are read back, and any request has a name", () => {
  const headers = [['content-type', 'application/x-www-form-urlencoded']];
  fc.assert(
    fc.property(fc.dictionary(text, text), madeOf('/', '%', 'ff', '?', '&', '='), (form, path) => {
      const body = Buffer.from(new URLSearchParams(form).toString());
      expect(httpProtocol.read({ method: 'POST', path: '/', headers, body }).arguments).toEqual({ ...form });
      expect(httpProtocol.read({ method: 'GET', path, headers, body }).name).toMatch(/^GET /);
    }),
  );
});

// In quadratic time these would not end, so the test's own timeout is the check.
it('reads megabytes of unclosed elements, and of form fields, in one pass', () => {
  expect(textsIn('<Key>'.repeat(1e6), 'Key')).toEqual([]);
  expect(textsIn(`<List><Key>a</Key><Key>${'<![CDATA['.repeat(1e6)}</Key>`, 'Key')).toEqual(['a']);
  const request = { method: 'GET', path: `/?${'a=1&'.repeat(300_000)}`, headers: [], body: Buffer.alloc(0) };
  expect(httpProtocol.read(request).arguments.a).toHaveLength(300_000);
});

it('does not unpack a body past 128 MB', () => {
  const packed = Buffer.concat(Array(129).fill(gzipSync(Buffer.alloc(2 ** 20))));
  expect(decoded(packed, [['content-encoding', 'gzip']])).toBeUndefined();
});
