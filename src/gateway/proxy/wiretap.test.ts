import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer, get } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Wiretap } from './wiretap.ts';

test.each(['client', 'server'])('a call is pending until the %s hangs up, and no longer', async (who) => {
  const dir = mkdtempSync(join(tmpdir(), 'wiretap-'));
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const tap = new Wiretap();
  onTestFinished(async () => {
    await tap.close();
    server.close().closeAllConnections();
    rmSync(dir, { recursive: true });
  });
  const env = await tap.environment({ URL: `http://127.0.0.1:${server.address().port}` }, ['URL'], dir);

  const call = get(env.URL).on('error', () => {});
  const [request] = await once(server, 'request');
  expect(tap.calls).toMatchObject([{ pending: true }]);
  (who === 'client' ? call : request.socket).destroy();
  await expect.poll(() => tap.calls, { timeout: 30_000 }).toMatchObject([{ pending: false, reply: null }]);
});
