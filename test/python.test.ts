import { expect, test } from 'vitest';
import { answersOf, distinct, py, pythonProject } from './python.fixture.ts';
import { noBubblewrap } from './sandbox.fixture.ts';

const shop = py`
  import json, os
  refunds = []

  async def app(scope, receive, send):
      assert scope["type"] == "http"
      if scope["method"] == "POST":
          refunds.append(json.loads((await receive())["body"]))
      await send({"type": "http.response.start", "status": 200, "headers": [(b"content-type", b"application/json")]})
      await send({"type": "http.response.body", "body": json.dumps(refunds).encode()})`;

const agent = py`
  import json, os, random, time, urllib.request
  IMPORTED = time.monotonic()
  seen = []

  def post(url, body):
      request = urllib.request.Request(url, json.dumps(body).encode(), {"content-type": "application/json"})
      return json.load(urllib.request.urlopen(request))

  async def run(trial):
      seen.append(trial.input)
      said = post(trial.env.OPENAI_BASE_URL + "/chat/completions", {"model": "m", "messages": trial.messages})
      call = said["choices"][0]["message"]["tool_calls"][0]["function"]
      refunds = post(os.environ["SHOP"] + "/refunds", json.loads(call["arguments"]))
      answer = {"imported": IMPORTED, "draw": random.random(), "seen": seen, "refunds": refunds}
      return {"answer": json.dumps(answer), "confidence": 0.5, "gave_up": False}`;

const rules = py`
  import shop
  calls = []

  def script(request):
      calls.append(request.random.randint(1, 9))
      return {"tool_calls": [{"name": "refund", "arguments": {"for": request.messages[-1].content, "nth": len(calls)}}]}

  async def monitor(message):
      return {"block": "a second call"} if message.direction == "request" and len(calls) > 1 else None

  def check(trial):
      assert trial.options.get("order_id") is None and trial.options.orderId == "A17"
      assert trial.steps[0].completion.tool_calls[0].name == "refund" and trial.steps[1].read_only is None
      found = [trial.get("/refunds").body, shop.refunds, [trial.steps[1].arguments]]
      return {"holds": all(each == [{"for": trial.input, "nth": trial.options.nth}] for each in found), "reason": str(found)}`;

test('a project in Python alone is imported once, and its trials share nothing', async () => {
  const run = await pythonProject(
    { 'agent.py': agent, 'shop.py': shop, 'rules.py': rules },
    {
      agent: { env: { SHOP: '${shop.url}' }, monitor: './rules.py#monitor' },
      services: { shop: { type: 'http', module: './shop.py' }, llm: { type: 'model', script: './rules.py' } },
      expect: [{ module: './rules.py#check', with: { nth: 1, orderId: 'A17' } }],
    },
  ).run();
  const answers = answersOf(run);
  expect(answers).toMatchObject(Array(3).fill({ seen: ['hello'], refunds: [{ for: 'hello', nth: 1 }] }));
  expect([distinct(answers, 'imported'), distinct(answers, 'draw')]).toEqual([1, 3]);
  expect(run.trials.map(({ confidence }) => confidence)).toEqual([0.5, 0.5, 0.5]);
});

test("a check may be in the agent's own files, and any other check stays hidden", async () => {
  const check = 'def check(trial): return bool(trial.answer)\n';
  const run = await pythonProject(
    {
      'agent.py': `import json, os, tools\ndef run(trial): return json.dumps(os.path.exists("rules.py"))\n${check}`,
      'tools.py': check,
      'rules.py': check,
    },
    { trials: 1, expect: ['agent', 'tools', 'rules'].map((name) => ({ module: `./${name}.py#check` })) },
  ).run();
  expect(answersOf(run)).toEqual([Boolean(noBubblewrap)]);
});
