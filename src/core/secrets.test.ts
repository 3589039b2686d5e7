import { expect, test } from 'vitest';
import {
  finder,
  kindOfValue,
  namesCredential,
  redactor,
  soundsSecret,
  withoutCredentials,
  withoutKeyShapes,
} from './secrets.ts';

const secret = 'sk-a/b+c "dé" \\<123456';
const redact = redactor([` ${secret}\n`, 'none', 'hunter2', 'severity', '40302000']);
const bytes = Buffer.from(secret);
const inJson = (text: string): string => JSON.stringify(text).slice(1, -1);

test.each([
  ['as it is', secret],
  ['in a URL', encodeURIComponent(secret)],
  ['in a URL that keeps its slashes', encodeURIComponent(secret).replace('%2F', '/').replace('%2B', '%2b')],
  ['in a form', new URLSearchParams({ '': secret }).toString().slice(1)],
  ['in JSON', inJson(secret)],
  ['in JSON that is all ASCII', inJson(secret).replace('é', '\\u00e9').replace('<', '\\u003c')],
  ['in JSON within JSON', inJson(inJson(secret))],
  ['in HTML', secret.replaceAll('"', '&quot;').replace('<', '&lt;')],
  ['in base64', bytes.toString('base64url')],
  ['in hexadecimal', bytes.toString('hex')],
])('finds and hides a secret %s', (_, spelling) => {
  expect(finder(`${secret}\n`)(`<${spelling}>`)).toBe(true);
  expect(redact({ deep: [`<${spelling}>`, 1], [spelling]: 2 })).toEqual({
    deep: ['<[redacted]>', 1],
    '[redacted]': 2,
  });
});

test.each(['a:', 'ab:', 'abc:'])(
  'finds a secret after "%s" in base64, and not one that is a bit off',
  (user) => {
    const login = (password: string): string => Buffer.from(`${user}${password}\n`).toString('base64');
    const found = finder(secret);
    expect([secret, secret.replace(/6$/, '7'), secret.replace(/^s/, 'r')].map(login).map(found)).toEqual([
      true,
      false,
      false,
    ]);
    expect(redact(login('hunter2'))).toContain('[redacted]');
  },
);

test('hides a secret in a binary body, and keeps its length', () => {
  const around = (inner: Buffer): string =>
    Buffer.concat([Buffer.of(255), inner, Buffer.of(0)]).toString('base64');
  expect(finder(secret)(Buffer.from(around(bytes), 'base64'))).toBe(true);
  expect(redact({ body: around(bytes), encoding: 'base64' }).body).toBe(
    around(Buffer.from('[redacted]'.padEnd(bytes.length, '*'))),
  );
});

test('hides a key of many lines, however it is wrapped or cut', () => {
  const key = Array.from({ length: 200 }, (_, line) => btoa(`line ${line} ???>>>`.repeat(3))).join('\n');
  const wrapped = btoa(key)
    .replace(/=+$/, '')
    .replace(/.{76}(?=.)/g, '$&\n');
  const forms = [key, inJson(key), key.replaceAll('\n', ' '), wrapped, `${key.slice(0, 12)}…`];
  expect(redactor([key])(forms)).toEqual(forms.map(() => '[redacted]'));
});

test("hides a short secret as a whole word, and leaves placeholders and the record's own keys alone", () => {
  expect(redact('hunter2, pw%3Dhunter2, hunter25, none')).toBe('[redacted], pw%3D[redacted], hunter25, none');
  expect(redact({ severity: 40302000, arguments: { severity: 40302000, hunter2: 1 } })).toEqual({
    severity: 40302000,
    arguments: { '[redacted]': '[redacted]', '[redacted] 2': 1 },
  });
  expect(['ollama', 'EMPTY', 'x', 'tiger', '1234', 's3cret'].map(kindOfValue).join(' ')).toBe(
    'placeholder placeholder placeholder ordinary ordinary hideable',
  );
});

test('knows the names of secrets', () => {
  const names =
    'API_KEY GH_TOKEN clientSecret PGPASSWORD SSH_PASSPHRASE DB_PASS MYSQL_PWD X-Auth Cookie signature';
  expect(names.split(' ').filter((name) => !soundsSecret(name))).toEqual([]);
  expect(['SHOP_URL', 'MODEL', 'Accept', 'PWD'].filter(soundsSecret)).toEqual([]);
  const headers = 'proxy-authorization Set-Cookie x-api-key X-Amz-Security-Token x-password X-Passphrase';
  expect(headers.split(' ').filter((name) => !namesCredential(name))).toEqual([]);
  const read = 'Idempotency-Key WWW-Authenticate x-ratelimit-reset-tokens Access-Control-Allow-Credentials';
  expect(read.split(' ').filter(namesCredential)).toEqual([]);
});

test.each([
  ['', 'sk-proj-abc123def456ghi789jkl'],
  ['key\\n', `ghp_${'a'.repeat(36)}`],
  ['id ', `AKIA${'EXAMPLE2'.repeat(2)}`],
  ['bearer ', 'abcdef.123456789'],
  ['Authorization: Basic ', btoa('ann:made-up')],
  ['aws_secret_access_key = ', 'made/up+0123456789'],
  ['', ['-----BEGIN RSA', 'PRIVATE KEY-----\nProc-Type: 4\nabc\n-----END RSA', 'PRIVATE KEY-----'].join(' ')],
])('knows %s%s by its shape', (before, key) => {
  expect(withoutKeyShapes(`${before}${key} and so on`)).toBe(`${before}[redacted] and so on`);
});

test('hides credentials in data, and leaves prose and code alone', () => {
  const plain = 'Bearer authentication; password: required; token = self.token; hf_hub_download_to_cache';
  expect(
    withoutCredentials({ plain, token: 'ETH', text: '{"password":"two words","api_token":12345678}' }),
  ).toEqual({ plain, token: 'ETH', text: '{"password":"[redacted]","api_token":12345678}' });
});

test.each([
  ['events', (event) => `data: ${event}\n\n`],
  ['lines', (event) => `${event}\n`],
])('hides a secret that a stream of %s sends in pieces', (_, framed) => {
  const stream = (pieces) =>
    pieces.map((content) => framed(JSON.stringify({ id: 'c1', delta: { content } }))).join('');
  const hide = redactor(['sk-live-12345678']);
  expect(hide(stream(['Use "sk', '-live', '-1234', '5678" or sk-live-', '12345678', ' now']))).toBe(
    stream(['Use "[redacted]', '', '', '" or [redacted]', '', ' now']),
  );
  const harmless = stream(['sk-live', ' is a prefix of 12345678']);
  expect(hide(harmless)).toBe(harmless);
});

test('finds the number of a card or an account in other groups', () => {
  expect(finder('4111111111111111')('It is 4111 1111 1111 1111.')).toBe(true);
  expect(finder('078-05-1120')('078051120')).toBe(true);
  expect(finder('GB82WEST12345698765432')('GB82 WEST 1234 5698 7654 32')).toBe(true);
  expect(finder('4111111111111111')('It ends in 1111.')).toBe(false);
});
