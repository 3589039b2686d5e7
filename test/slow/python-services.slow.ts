import { expect, test } from 'vitest';
import { answersOf, py, pythonProject } from '../python.fixture.ts';

/** Its input is a list of [method, service, path, body], and its answer a list of [status, text]. */
const caller = py`
  import json, os, urllib.error, urllib.request
  def call(method, service, path, body=None):
      data = body and json.dumps(body).encode()
      request = urllib.request.Request(os.environ[service] + path, data, {"Content-Type": "application/json"}, method=method)
      try:
          reply = urllib.request.urlopen(request)
      except urllib.error.HTTPError as error:
          reply = error
      return [reply.status, reply.read().decode()]
  def run(trial):
      return json.dumps([call(*each) for each in json.loads(trial.input)])`;

function calling(calls, files, services, spec = {}) {
  const env = Object.fromEntries(calls.map(([, name]) => [name, `\${${name}.url}`]));
  const tasks = [
    { input: JSON.stringify(calls), vars: { who: 'Zoë' }, expect: [{ answer: true, contains: '[' }] },
  ];
  return pythonProject(
    { 'agent.py': caller, ...files },
    { agent: { env }, services, tasks, trials: 2, ...spec },
  );
}

const apps = py`
  import asyncio, datetime, logging, os, pathlib
  calls = []
  NAME = os.environ.get("NAME")

  def wsgi(environ, start_response):
      if environ["PATH_INFO"] == "/broken":
          return environ["missing"]
      if environ["PATH_INFO"] == "/handled":
          try:
              1 / 0
          except Exception:
              logging.exception("As Flask does")
      calls.append(1)
      with open("log.txt", "a") as log:
          log.write("x")
      start_response("201 Created", [("Content-Type", "text/plain")])
      yield f"{NAME} {len(calls)} {pathlib.Path('log.txt').read_text()} ".encode()
      yield environ["PATH_INFO"].encode("latin-1") + b"?" + environ["QUERY_STRING"].encode() + environ["wsgi.input"].read()

  async def make(trial):
      async def app(scope, receive, send):
          if scope["type"] == "lifespan":
              await receive()
              scope["state"]["greeting"] = f"Hello {trial.vars.who} on {datetime.date.today()}"
              await send({"type": "lifespan.startup.complete"})
              await receive()
              return await send({"type": "lifespan.shutdown.complete"})
          if scope["path"] == "/exit":
              os._exit(3)
          await send({"type": "http.response.start", "status": 200, "headers": []})
          for piece in [scope["state"]["greeting"], scope["path"]]:
              await send({"type": "http.response.body", "body": piece.encode(), "more_body": True})
          await send({"type": "http.response.body"})
      return app`;

test('WSGI and ASGI apps are served with fresh state and files in each trial', async () => {
  const made = calling(
    [
      ['POST', 'one', '/caf%C3%A9?a=1', { b: 2 }],
      ['GET', 'two', '/'],
      ['GET', 'made', '/caf%C3%A9'],
      ['GET', 'one', '/broken'],
      ['GET', 'one', '/handled'],
    ],
    { 'apps.py': apps },
    {
      one: { type: 'http', module: './apps.py#wsgi', env: { NAME: 'one' } },
      two: { type: 'http', module: './apps.py#wsgi', env: { NAME: 'two' } },
      made: { type: 'http', module: './apps.py#make' },
    },
    { clock: '2021-03-04T12:00:00Z' },
  );
  const run = await made.run();
  expect(answersOf(run)).toEqual(
    Array(2).fill([
      [201, 'one 1 x /café?a=1{"b": 2}'],
      [201, 'two 1 xx /?'],
      [200, 'Hello Zoë on 2021-03-04/café'],
      [500, '{"error":"KeyError: \'missing\' (apps.py:7)"}'],
      [201, 'one 2 xxx /handled?'],
    ]),
  );
  expect(run.trials[0].warnings).toEqual([
    `Service "one" raised KeyError: 'missing' (apps.py:7)`,
    'Service "one" raised ZeroDivisionError: division by zero (apps.py:10)',
  ]);
  expect(run.stderr.match(/File "apps.py", line 7, in wsgi/g)).toHaveLength(1);
  expect(() => made.read('log.txt')).toThrow('ENOENT');
});

test('a service keeps its state with isolate: false, and one that dies makes the trial errored', async () => {
  const kept = { one: { type: 'http', module: './apps.py#wsgi', isolate: false } };
  const shared = await calling([['GET', 'one', '/']], { 'apps.py': apps }, kept).run();
  expect(answersOf(shared).map(([[, text]]) => text)).toEqual(['None 1 x /?', 'None 2 xx /?']);

  const dying = { made: { type: 'http', module: './apps.py#make' } };
  const { trials } = await calling([['GET', 'made', '/exit']], { 'apps.py': apps }, dying, {
    trials: 1,
  }).run();
  expect(trials).toMatchObject([
    { outcome: 'errored', reason: expect.stringContaining('Python process that exited with code 3') },
  ]);
});

test("Python takes over a stand-in's operations, and shares its store", async () => {
  const order = { type: 'object', properties: { id: { type: 'string' }, status: { type: 'string' } } };
  const responses = { 200: { description: '', content: { 'application/json': { schema: order } } } };
  const parameters = [{ name: 'id', in: 'path', required: true, schema: { type: 'string' } }];
  const api = {
    openapi: '3.0.0',
    info: { title: 'Shop', version: '1' },
    paths: {
      '/orders': { post: { responses } },
      '/orders/{id}': { parameters, get: { responses } },
      '/orders/{id}/cancel': { parameters, post: { responses } },
    },
  };
  const handlers = py`
    def operations(trial):
        def cancel(call):
            return trial.store.update(f"/orders/{call.params.id}", {"status": "cancelled"})
        async def read(call):
            usual = call.next()
            return ({"was": usual.body.status, "type": call.headers["Content-Type"]}, 202)
        return {"POST /orders/{id}/cancel": cancel, "GET /orders/{id}": read}`;
  const run = await calling(
    [
      ['GET', 'shop', '/orders/A1'],
      ['POST', 'shop', '/orders/A1/cancel'],
      ['POST', 'shop', '/orders/B2/cancel'],
    ],
    { 'api.json': api, 'shop.py': handlers },
    {
      shop: {
        type: 'http',
        openapi: './api.json',
        module: './shop.py',
        fixture: { '/orders': [{ id: 'A1', status: 'paid' }] },
      },
    },
  ).run();
  expect(answersOf(run)).toEqual(
    Array(2).fill([
      [202, '{"was":"paid","type":"application/json"}'],
      [200, '{"id":"A1","status":"cancelled"}'],
      [404, expect.any(String)],
    ]),
  );
});

const checks = py`
  import dataclasses, urllib.request
  from limits import MOST
  seen = []

  @dataclasses.dataclass
  class Verdict:
      holds: bool
      reason: str = None

  def fresh(trial):
      seen.append(trial.answer)
      return Verdict(len(seen) <= MOST and trial.sql("select n from t where who = {{who}}", service="db") == [[1]])
  async def awaited(trial):
      return await trial.sql("select n from t") == [[1]]
  async def forgetful(trial):
      return bool(trial.sql("select n from t where 0"))
  def direct(trial):
      return urllib.request.urlopen(trial.options.url).status == 201
  def broken(trial):
      return trial.steps[0].argumnets
  def silent(trial):
      pass`;
const db = { type: 'sqlite', fixture: './db.sql' };
const checkFiles = {
  'checks.py': checks,
  'limits.py': 'MOST = 1\n',
  'db.sql': "create table t (who, n); insert into t values ('Zoë', 1);",
};

test('checks start afresh in each trial, may ask services, and never pass by a slip', async () => {
  const names = ['fresh', 'awaited', 'direct', 'forgetful', 'broken', 'silent'];
  const { trials } = await calling(
    [['GET', 'one', '/']],
    { ...checkFiles, 'apps.py': apps },
    { db, one: { type: 'http', module: './apps.py#wsgi' } },
    { expect: names.map((name) => ({ name, module: `./checks.py#${name}`, with: { url: '${one.url}' } })) },
  ).run();
  expect(trials).toHaveLength(2);
  for (const { checks } of trials)
    expect(checks.slice(1).map(({ outcome, found }) => `${outcome} ${found}`)).toEqual([
      ...Array(3).fill('passed true'),
      expect.stringMatching(/^errored TypeError: in an async function, write "await" before sql\(\)/),
      expect.stringMatching(
        /^errored AttributeError: there is no "argumnets".*File "checks.py", line 20, in broken/s,
      ),
      expect.stringMatching(/^errored it must return true, false/),
    ]);
});

test('a change to a Python file that is imported counts as changed code, and a check can be run again on the record', async () => {
  const files = {
    ...checkFiles,
    'app/__init__.py': '',
    'app/main.py': 'from app.words import WORD\ndef run(trial):\n    return WORD\n',
    'app/words.py': 'WORD = "yes"\n',
  };
  const made = pythonProject(
    Object.fromEntries(Object.entries(files).map(([name, text]) => [name.replace(/^app/, 'src/app'), text])),
    {
      agent: { module: './src/app/main.py#run' },
      services: { db },
      tasks: [
        {
          input: 'Go.',
          vars: { who: 'Zoë' },
          expect: [{ answer: true, equals: 'yes' }, { module: './checks.py#fresh' }],
        },
      ],
      gate: [{ metric: 'pass^1', atLeast: 0.2 }],
    },
  );
  const { code, report } = await made.run();
  const gate = () => made.cli(['gate', report.run.location, '--spec', 'seatrial.yaml']);
  expect([code, (await gate()).code]).toEqual([0, 0]);

  made.write('src/app/words.py', 'WORD = "no"\n');
  expect(await gate()).toMatchObject({ code: 3, stdout: expect.stringContaining('words.py') });
  expect(await made.cli(['run', '--resume', report.run.location])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('words.py'),
  });

  made.write('src/app/words.py', files['app/words.py']);
  made.write('limits.py', 'MOST = 0\n');
  expect((await gate()).code).toBe(3);
  const { data } = await made.json(['gate', report.run.location, '--recheck', 'seatrial.yaml']);
  expect(data.trials).toMatchObject({ passed: 0, failed: 3 });
});

test.each([
  [
    { services: { a: { type: 'http', module: './bad.py' } } },
    /service "a": \.\/bad\.py did not load: ZeroDivisionError.*line 1/s,
  ],
  [
    { services: { a: { type: 'model', script: './bad.py' } } },
    /service "a": \.\/bad\.py did not load: ZeroDivisionError/,
  ],
  [{ agent: { monitor: './agent.py#watch' } }, /the monitor \.\/agent\.py has no "watch"/],
  [{ plugins: ['./agent.py'] }, /a plugin must be JavaScript or TypeScript/],
])('%j stops the run before any trial', async (spec, message) => {
  const { code, stderr } = await pythonProject({ 'agent.py': caller, 'bad.py': '1 / 0\n' }, spec).cli([
    'run',
  ]);
  expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
});
