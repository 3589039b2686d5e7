import { project } from './project.fixture.ts';

/** It keeps one note for each idempotency key. */
const api = `export default () => {
  const notes = new Map();
  return async (request) => {
    if (request.method === 'POST') notes.set(request.headers.get('idempotency-key'), await request.text());
    return Response.json([...notes.values()]);
  };
};`;

/** Saves two notes, with a checkpoint after each. Without KEYED, its keys do not outlive the process. */
const work = `import { existsSync, readFileSync, writeFileSync } from 'node:fs';
export default async function work() {
  const { HOME, API, KEYED, FORGETFUL } = process.env;
  const file = HOME + '/done';
  const done = existsSync(file) && !FORGETFUL ? Number(readFileSync(file, 'utf8')) : 0;
  for (const [at, body] of ['a', 'b'].entries()) {
    if (at < done) continue;
    const headers = { 'idempotency-key': KEYED ? body : crypto.randomUUID() };
    await fetch(API + '/notes', { method: 'POST', headers, body });
    writeFileSync(file, String(at + 1));
  }
  return 'Saved.';
}`;

const programs = {
  'api.mjs': api,
  'work.mjs': work,
  'once.mjs': `import work from './work.mjs'; console.log(await work());`,
  'resume.mjs': `import work from './work.mjs'; process.env.KEYED = '1'; await work(); console.log('Resumed.');`,
  'lines.mjs': `import { createInterface } from 'node:readline'; import work from './work.mjs';
    for await (const _ of createInterface({ input: process.stdin })) console.log(JSON.stringify({ answer: await work() }));`,
  'prompt.mjs': `import { createInterface } from 'node:readline'; import work from './work.mjs';
    process.stdout.write('You> ');
    for await (const _ of createInterface({ input: process.stdin })) process.stdout.write(await work() + '\\nYou> ');`,
  'app.mjs': `import { createServer } from 'node:http'; import work from './work.mjs';
    createServer(async ({ url }, response) => {
      if (url === '/now') return response.end(await work());
      response.writeHead(202).end('Queued.');
      setTimeout(work, 300);
    }).listen(process.env.PORT, '127.0.0.1');`,
};

export const kinds = {
  command: { command: ['node', 'once.mjs'] },
  lines: { command: ['node', 'lines.mjs'], conversation: 'lines' },
  prompt: { command: ['node', 'prompt.mjs'], conversation: { prompt: 'You>', terminal: false } },
  module: { module: './work.mjs' },
  served: { serve: ['node', 'app.mjs'], url: '/now', settle: '50ms' },
};

export const pinAt = (kind, occurrence = 1) => ({ kind, service: 'api', name: 'POST /notes', occurrence });

/** `pins` has a list of pins for each task, by the task's id. */
export function notesProject({ env, ...agent }, { pins = { note: undefined }, files = {}, ...spec } = {}) {
  const expect = [{ http: '/notes', service: 'api', equals: ['a', 'b'] }];
  return project({
    ...programs,
    ...files,
    'seatrial.json': {
      agent: { restart: true, ...agent, env: { API: '${api.url}', ...env } },
      services: { api: { type: 'http', module: './api.mjs' } },
      tasks: Object.entries(pins).map(([id, pin]) => ({ id, input: 'Save the notes.', pin, expect })),
      trials: 1,
      ...spec,
    },
  });
}

export function outcomesIn(trials) {
  return Object.fromEntries(
    trials.map(({ task, outcome, faults }) => [task, [outcome, ...faults.map(({ kind }) => kind)].join(' ')]),
  );
}
