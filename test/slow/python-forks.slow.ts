import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { noPodman, podman } from '../podman.fixture.ts';
import { answersOf, distinct, py, pythonProject } from '../python.fixture.ts';
import { machine, specOf, users } from '../sandbox.fixture.ts';

const echo = py`
  def app(environ, start_response):
      start_response("200 OK", [])
      return [b"ok"]`;
const withShop = { services: { shop: { type: 'http', module: './shop.py#app' } } };

/** Gives the project a .venv with these packages in it. */
function install(made, packages) {
  execFileSync('python3', ['-m', 'venv', '--without-pip', '.venv'], { cwd: made.dir });
  const where = "import sysconfig, os; print(os.path.relpath(sysconfig.get_path('purelib')))";
  const folder = execFileSync('.venv/bin/python', ['-c', where], { cwd: made.dir, encoding: 'utf8' }).trim();
  for (const [name, source] of Object.entries(packages)) made.write(join(folder, name), source);
  return made;
}

/** One agent for each key, all of which are `agent.py` with that key in CASE. */
async function runCases(files, cases, spec = {}, packages = undefined) {
  const agentOf = (name, { env, ...more }) => ({
    module: './agent.py#run',
    env: { CASE: name, ...env },
    ...more,
  });
  const agents = Object.fromEntries(Object.entries(cases).map(([name, more]) => [name, agentOf(name, more)]));
  const made = pythonProject(files, { agents, ...spec });
  const { trials } = await (packages ? install(made, packages) : made).run();
  const of = (name) => ({ trials: trials.filter(({ agent }) => agent === name) });
  return { of, answers: (name) => answersOf(of(name)) };
}

describe.each(['required', 'off'])('with sandbox: %s', (sandbox) => {
  test('nothing that a trial leaves behind reaches the next', async () => {
    const agent = py`
      import json, os, pathlib, subprocess, sys, tempfile, time
      IMPORTED = time.monotonic()
      state = []
      def run(trial):
          folders = [".", trial.dir, os.environ["HOME"], tempfile.gettempdir()]
          if os.environ["CASE"] != "tidy":
              folders.append(os.environ["CASE"])
          marks = [pathlib.Path(folder, "mark") for folder in folders]
          found = [str(mark) for mark in marks if mark.exists()] + state + [*filter(None, [os.getenv("LEFT")])]
          for mark in marks:
              # An older bubblewrap has no overlays, and keeps the .venv read-only.
              if os.access(mark.parent, os.W_OK):
                  mark.touch()
          state.append("a global")
          os.environ["LEFT"] = "a variable"
          os.chdir("/")
          return json.dumps({"found": found, "imported": IMPORTED, "venv": sys.prefix.endswith(".venv")})`;
    const places = sandbox === 'off' ? [] : ['/tmp', '/dev/shm', '.venv'];
    const cases = Object.fromEntries(
      ['tidy', ...places].map((place, at) => [`case${at}`, { env: { CASE: place } }]),
    );
    const { answers } = await runCases({ 'agent.py': agent }, cases, { sandbox }, {});
    for (const name of Object.keys(cases))
      expect(answers(name)).toMatchObject(Array(3).fill({ found: [], venv: true }));
    expect(distinct(answers('case0'), 'imported')).toBe(1);
  });

  test('what was read at import is right in every trial, and packages are still imported once', async () => {
    const agent = py`
      import json, os, sys, urllib.request, sdk, seatrial_tools
      client = sdk.Client()
      @seatrial_tools.tool
      def ask():
          return client.url
      def run(trial):
          said = urllib.request.urlopen(ask()).read().decode()
          return json.dumps({"key": client.key, "said": said, "sdk": sdk.IMPORTED})`;
    const sdk = py`
      import os, time
      IMPORTED = time.monotonic()
      class Client:
          def __init__(self):
              self.url, self.key = os.environ["SHOP"], os.environ["KEY"]`;
    const { of, answers } = await runCases(
      { 'agent.py': agent, 'shop.py': echo },
      { a: { env: { SHOP: '${shop.url}', KEY: '${trial.id}' } } },
      { sandbox, trials: 4, ...withShop, expect: [{ called: 'ask', service: 'in-process', count: 1 }] },
      { 'sdk.py': sdk },
    );
    expect(answers('a')).toMatchObject(of('a').trials.map(({ id }) => ({ key: id, said: 'ok' })));
    expect(distinct(answers('a').slice(1), 'sdk')).toBe(1);
  });

  test('a timeout, an exit or a leftover ends the trial whole, and the next is forked as before', async () => {
    const agent = py`
      import asyncio, json, os, signal, socket, subprocess, sys, time, urllib.request
      IMPORTED = time.monotonic()
      HOLD = "import socket, sys, time; s = socket.socket(socket.AF_UNIX); s.bind('\\0' + sys.argv[1]); print(flush=True); time.sleep(99)"
      tasks = []
      async def later():
          await asyncio.sleep(0.1)
          urllib.request.urlopen(os.environ["SHOP"])
      async def run(trial):
          # Only one process can hold this name, so it fails while an earlier trial's daemon lives.
          if trial.input in ("busy", "exit", "daemon"):
              holder = subprocess.Popen([sys.executable, "-c", HOLD, str(IMPORTED)], stdout=subprocess.PIPE, start_new_session=True)
              assert holder.stdout.readline()
          while trial.input == "busy":
              pass
          if trial.input == "exit":
              os._exit(7)
          if trial.input == "killed":
              os.kill(os.getpid(), signal.SIGSEGV)
          if trial.input == "task":
              tasks.append(asyncio.create_task(later()))
          return json.dumps({"imported": IMPORTED})`;
    const inputs = ['first', 'busy', 'exit', 'killed', 'daemon', 'task'];
    const { trials } = await pythonProject(
      { 'agent.py': agent, 'shop.py': echo },
      {
        sandbox,
        trials: 1,
        ...withShop,
        agent: { timeout: '4s', env: { SHOP: '${shop.url}' } },
        tasks: inputs.map((input) => ({
          id: input,
          input,
          expect: [{ answer: true, contains: 'imported' }],
        })),
      },
    ).run();
    const { first, busy, exit, killed, daemon, task } = Object.fromEntries(
      trials.map((trial) => [trial.task, trial]),
    );
    expect([busy.reason, exit.reason, killed.reason]).toEqual([
      expect.stringContaining('timed out after 4s'),
      expect.stringContaining('exited with code 7'),
      expect.stringContaining('was killed by SIGSEGV'),
    ]);
    expect(daemon.warnings).toEqual([expect.stringContaining('left work running')]);
    expect([task.resources.steps, task.warnings]).toEqual([1, undefined]);
    expect(distinct(answersOf({ trials: [first, daemon, task] }), 'imported')).toBe(1);
  });
});

test('an import that a fork cannot stand in for is done in each trial', async () => {
  const agent = py`
    import json, os, random, sqlite3, threading, time, urllib.request, uuid
    case = os.environ["CASE"]
    value = lambda: "fine"
    if case == "thread":
        thread = threading.Thread(target=time.sleep, args=[99], daemon=True)
        thread.start()
        value = lambda: "fine" if thread.is_alive() else "dead"
    if case == "package-thread":
        import threaded
        value = lambda: "fine" if threaded.thread.is_alive() else "dead"
    if case == "configured":
        os.environ["LEVEL"] = "fine"
        import configured
        session = uuid.uuid4()
        value = lambda: configured.LEVEL
    if case == "open-file":
        file = open("notes.txt")
        value = file.read
    if case == "written":
        with open("made.txt", "w") as made:
            made.write("fine")
        value = lambda: open("made.txt").read()
    if case == "folder":
        os.makedirs("logs")
        value = lambda: "fine" if os.path.isdir("logs") else "gone"
    if case == "call":
        urllib.request.urlopen(os.environ["SHOP"]).close()
    if case == "generator":
        value = random.Random().random
    if case == "uuid":
        session = uuid.uuid4()
        value = lambda: session.hex
    if case == "seeded":
        random.seed(1)
        value = random.random
    IMPORTED = time.monotonic()
    def run(trial):
        return json.dumps({"value": value(), "imported": IMPORTED})`;
  const packages = {
    'threaded.py':
      'import threading, time\nthread = threading.Thread(target=time.sleep, args=[99], daemon=True)\nthread.start()\n',
    'configured.py': 'import os\nLEVEL = os.environ.get("LEVEL")\n',
  };
  const fine = ['thread', 'package-thread', 'configured', 'open-file', 'written', 'folder', 'call'];
  const cases = Object.fromEntries(
    [...fine, 'generator', 'uuid', 'seeded'].map((name) => [name, { env: { SHOP: '${shop.url}' } }]),
  );
  const { of, answers } = await runCases(
    { 'agent.py': agent, 'shop.py': echo, 'notes.txt': 'fine' },
    { ...cases, unforked: { fork: false } },
    withShop,
    packages,
  );
  for (const name of fine) expect(answers(name), name).toMatchObject(Array(3).fill({ value: 'fine' }));
  expect(of('call').trials.map(({ resources }) => resources.steps)).toEqual([1, 1, 1]);
  expect(['generator', 'uuid', 'seeded'].map((name) => distinct(answers(name), 'value'))).toEqual([3, 3, 1]);
  expect(['folder', 'unforked'].map((name) => distinct(answers(name), 'imported'))).toEqual([1, 3]);
  expect(of('thread').trials[0].stderr).toContain(
    'agent.py will run anew in each trial, since its import started a thread',
  );
});

test('a conversation keeps its process, and answers may be streamed', async () => {
  const agent = py`
    import asyncio, os
    turns = []
    def plain(trial):
        yield from [asyncio.run(asyncio.sleep(0, str(len(turns)))), " ", trial.messages[-1]["content"]]
    async def awaited(trial):
        for piece in [str(len(turns)), " ", trial.messages[-1].content]:
            yield piece
    def run(trial):
        turns.append(trial.input)
        return plain(trial) if os.environ["CASE"] == "plain" else {"answer": awaited(trial)}`;
  const { of } = await runCases(
    { 'agent.py': agent },
    { plain: {}, awaited: {}, kept: { isolate: false } },
    { trials: 2, tasks: [{ input: 'One', turns: ['Two'], expect: [{ answer: true, contains: 'Two' }] }] },
  );
  expect(['plain', 'awaited', 'kept'].map((name) => of(name).trials.map(({ answer }) => answer))).toEqual([
    ['2 Two', '2 Two'],
    ['2 Two', '2 Two'],
    ['2 Two', '4 Two'],
  ]);
});

test('after a crash the import sees what the first process left, and the next trial does not', async () => {
  const agent = py`
    import os, pathlib, urllib.request
    note = pathlib.Path.home() / "begun"
    RESUMED = note.exists()
    def run(trial):
        note.touch()
        urllib.request.urlopen(os.environ["SHOP"] + "/notes", b"a")
        return f"resumed: {RESUMED}"`;
  const task = (id, more) => ({ id, input: 'Go.', expect: [{ answer: true, contains: 'resumed' }], ...more });
  const { trials } = await pythonProject(
    { 'agent.py': agent, 'shop.py': echo },
    {
      ...withShop,
      trials: 2,
      agent: { restart: true, env: { SHOP: '${shop.url}' } },
      tasks: [
        task('clean'),
        task('crashed', { pin: [{ kind: 'crash', service: 'shop', name: 'POST /notes' }] }),
      ],
    },
  ).run();
  expect(trials.map(({ task, answer }) => `${task} ${answer}`).sort()).toEqual([
    ...Array(2).fill('clean resumed: False'),
    ...Array(2).fill('crashed resumed: True'),
  ]);
});

test("errors show the user's own lines, and limits hold", async () => {
  const agent = py`
    import json, os, time
    from tools import look_up
    if os.environ["CASE"] == "unloadable":
        import not_installed
    def run(trial):
        case = os.environ["CASE"]
        if case == "throws":
            look_up({})
        if case == "hungry":
            kept = b"x" * 300_000_000
            time.sleep(99)
        if case == "lone":
            time.sleep(0.5)
        return {"typo": lambda: trial.inptu, "odd": object, "long": lambda: "x" * 2000, "lone": lambda: "ok"}[case]()`;
  const { of } = await runCases(
    { 'agent.py': agent, 'tools.py': 'def look_up(order):\n    return order["id"]\n' },
    {
      ...{ throws: {}, unloadable: {}, typo: {}, odd: {}, unnamed: { module: './agent.py#go' } },
      long: { limits: { output: '1KB' } },
      hungry: { limits: { memory: '200MB' } },
      lone: { limits: { processes: 1 } },
    },
    { trials: 1 },
    {},
  );
  const trial = (name) => of(name).trials[0];
  expect(trial('throws').reason).toContain("threw: KeyError: 'id' (tools.py:2)");
  expect(trial('throws').stderr).toMatch(
    /^Traceback.*\n {2}File "agent.py", line 8, in run\n {4}look_up\({}\)\n/,
  );
  expect(trial('unloadable')).toMatchObject({
    outcome: 'errored',
    reason: expect.stringMatching(/No module named 'not_installed' \(agent.py:4\)\. The interpreter is \//),
  });
  expect(trial('typo').reason).toContain('there is no "inptu" here, only: dir, env, input, messages, signal');
  expect(trial('odd').reason).toContain('a value of type object, which cannot be written as JSON');
  expect(trial('unnamed').reason).toContain('has no "go". Name one that it has, as in "agent.py#run".');
  expect(trial('long').reason).toContain('went over limits.output');
  expect(trial('hungry').reason).toContain('went over limits.memory');
  expect(trial('lone').outcome).toBe('passed');
});

test("the clock moves Python's time in a module and in a command", async () => {
  const agent = py`
    import datetime, json, logging, os, pickle, sqlite3, time
    from datetime import date, datetime as moment, timezone
    def run(trial=None):
        now = moment.now()
        assert type(now) is moment and pickle.loads(pickle.dumps(now)) == now
        sqlite3.connect(":memory:").execute("select ?", [now])
        log = logging.Formatter("%(asctime)s").format(logging.makeLogRecord({}))
        by_hand = time.time() + int(os.environ["SEATRIAL_CLOCK_OFFSET_MS"]) / 1000
        of_seconds = [moment.fromtimestamp(each) for each in (time.time(), time.time_ns() / 1e9, by_hand)]
        days = [now, moment.utcnow(), moment.now(timezone.utc), moment.today(), date.today(), time.strftime("%F"), log]
        return json.dumps(sorted({str(day)[:10] for day in days + of_seconds}))
    if __name__ == "__main__":
        print(run())`;
  const { trials } = await pythonProject(
    { 'agent.py': agent },
    {
      clock: '2021-03-04T12:00:00Z',
      trials: 2,
      agents: {
        module: { module: './agent.py' },
        command: { command: ['python3', 'agent.py'], tools: { hook: false }, env: { PYTHONPATH: 'lib' } },
      },
    },
  ).run();
  expect(answersOf({ trials })).toEqual(Array(4).fill(['2021-03-04']));
});

test("a fork's TLS clients trust the bundle that they were given, and no other", async () => {
  const agent = py`
    import asyncio, json, os, socket, ssl, threading, roots
    FILE = os.path.join(os.path.dirname(roots.__file__), "both.pem")
    def connects(bundle):
        server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        server.load_cert_chain(FILE)
        client = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        if bundle:
            client.load_verify_locations(bundle)
        near, far = socket.socketpair()
        threading.Thread(target=server.wrap_socket, args=[far, True], daemon=True).start()
        try:
            return bool(client.wrap_socket(near, server_hostname="shop.test").getpeercert())
        except ssl.SSLCertVerificationError:
            return False
    def run(trial):
        return json.dumps([connects(FILE), connects(None), ssl.create_default_context(cafile=FILE).cert_store_stats()["x509"]])`;
  const request =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=shop.test -keyout -';
  const both = execFileSync('openssl', request.split(' '), { stdio: 'pipe' });
  const { answers } = await runCases(
    { 'agent.py': agent },
    { a: {} },
    { trials: 1 },
    { 'roots.py': '', 'both.pem': both },
  );
  expect(answers('a')).toEqual([[true, false, 1]]);
});

const stamped = py`
  import json, os, sys, time
  IMPORTED = time.monotonic()
  def run(trial):
      return json.dumps({"imported": IMPORTED, "user": os.getuid(), "python": sys.executable})`;

test('a user who is not root gets forks in the sandbox too', async () => {
  const spec = specOf({ module: './agent.py' }, { trials: 2, concurrency: 1, sandbox: 'required' });
  const { run } = machine({ 'work/agent.py': stamped, 'work/seatrial.yaml': spec }, users.at(-1));
  const answers = answersOf(await run([], { env: { SEATRIAL_PYTHON: '/usr/bin/python3' } }));
  expect([answers.length, distinct(answers, 'imported')]).toEqual([2, 1]);
  expect(answers[0].user).not.toBe(0);
});

describe.skipIf(noPodman)('in a container (needs Podman)', () => {
  const engine = podman({
    setUp: `make-image localhost/python /usr/bin/python3 "$(realpath /usr/bin/python3)" "$(/usr/bin/python3 -c 'import os; print(os.path.dirname(os.__file__))')"`,
  });

  test("a module runs in the image's own Python", async () => {
    const spec = specOf({ module: './agent.py' }, { sandbox: { image: 'localhost/python' } });
    const made = engine.project({ 'agent.py': stamped, 'seatrial.yaml': spec });
    expect(answersOf(await made.run())).toMatchObject([{ python: '/usr/bin/python3' }]);
  });
});
