import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { Project } from '../project.ts';
import { http } from './http.ts';

/** Prepares an `http` service in a folder of these files. Each `start` gives one trial's instance, on a real port. */
export async function prepared(options, files) {
  const dir = mkdtempSync(join(tmpdir(), 'stand-in-'));
  const scratch = mkdtempSync(join(tmpdir(), 'stand-in-scratch-'));
  onTestFinished(() => [dir, scratch].forEach((each) => void rmSync(each, { recursive: true })));
  for (const [name, content] of Object.entries(files))
    writeFileSync(join(dir, name), typeof content === 'string' ? content : JSON.stringify(content));
  const project = new Project(dir, [], scratch);
  const launch = await http.prepare(
    { type: 'http', ...options },
    { name: 'api', specDir: dir, dir, project },
  );

  return async function start({ fixtures = [], values = {}, env = {} } = {}) {
    const service = await launch({
      scope: { values, references: {} },
      dir,
      project: project.open(),
      fixtures,
      env,
    });
    onTestFinished(() => service.stop());
    /** An object is sent as JSON. */
    async function call(route, body, headers = {}) {
      const [method, path] = route.split(' ');
      const isJson = Array.isArray(body) || body?.constructor === Object;
      const reply = await fetch(service.references.url + path, {
        method,
        body: isJson ? JSON.stringify(body) : body,
        headers: { ...(isJson && { 'content-type': 'application/json' }), ...headers },
        redirect: 'manual',
      });
      const text = await reply.text();
      const isData = text && reply.headers.get('content-type')?.includes('json');
      return { status: reply.status, headers: reply.headers, text, body: isData ? JSON.parse(text) : text };
    }
    return { service, call, gap: async () => (await service.breakage([]))?.reason };
  };
}
