import { gzipSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { errored, failed, grid, madeUpRun } from '../../../analysis/measure/run.fixture.ts';
import { gate } from '../../../commands/gate.ts';
import { openRun } from '../../../engine/run/open.ts';
import { compare } from '../../../present/data/comparison.ts';
import { report } from '../../../present/data/report.ts';
import { renderCsv } from '../../../present/formats/csv.ts';
import { renderReport } from '../../../present/terminal/run.ts';
import { fileWith, jsonLines, outcomesIn, refusal } from '../results.fixture.ts';

const clean = 'task,passed,cost,latency_ms\nZoë,true,0.5,1200\nZoë,false,1.25,800\nb,,2,10\n';

it.each([
  ['a byte order mark and CRLF', `\uFEFF${clean.replaceAll('\n', '\r\n')}`],
  ['UTF-16 with tabs', Buffer.from(`\uFEFF${clean.replaceAll(',', '\t')}`, 'utf16le')],
  ['Windows-1252', Buffer.from(clean, 'latin1')],
  ['gzip', gzipSync(clean)],
  ['German Excel', 'sep=;\nTask;Passed;Cost;Latency (ms)\nZoë;WAHR;0,5;1200\nZoë;FALSCH;1,25;800\nb;;2;10\n'],
  [
    'a title, blank rows and a total',
    'Results,,,\n\nTask ID,Result,Cost ($),Time\nZoë, PASS ,$0.50,1.2\n,,,\nZoë,Fail,$1.25,800 ms\nb,N/A,$2.00,0.01\nTotal,1,$3.75,\n',
  ],
  ['pandas', ',task,success,cost,duration_s\n0,Zoë,1.0,0.5,1.2\n1,Zoë,0.0,1.25,0.8\n2,b,NaN,2.0,0.01\n'],
  [
    'JSON Lines',
    jsonLines([
      { task: 'Zoë', ok: 'yes', usd: 0.5, ms: 1200 },
      { ok: 0, task: 'Zoë', usd: 1.25, ms: 800 },
      { task: 'b', ok: null, usd: 2, ms: 10 },
    ]),
  ],
])('reads the same trials from %s', async (_, content) => {
  expect((await openRun(fileWith(content))).trials).toEqual((await openRun(fileWith(clean))).trials);
});

it('reads each role from its column', async () => {
  const run = await openRun(
    fileWith(
      'case,model,run,verdict,confidence,tags,cost,seconds\na,m,1,no,20%,x;y,0.1,3\na,m,0,yes,0.9,x,0.2,4\n',
    ),
  );
  expect(run.header.design).toMatchObject({
    agents: ['m'],
    tasks: [{ id: 'a', tags: ['x', 'y'], trials: 2 }],
  });
  expect(run.trials).toMatchObject([
    { repeat: 1, outcome: 'passed', confidence: 0.9, usage: { usd: 0.2 }, resources: { durationMs: 4000 } },
    { repeat: 2, outcome: 'failed', confidence: 0.2 },
  ]);
});

it('warns that a status of "success" may be no grade', async () => {
  const notes = async (content: string) => (await openRun(fileWith(content))).header.notes;
  expect(await notes('id,status,tone\na,success,0\n')).toEqual([expect.stringContaining('ran to its end')]);
  expect(await notes('id,status\na,pass\n')).toEqual([]);
});

it("reads a data frame's one input and one output", async () => {
  const file = fileWith('inputs.question,outputs.answer,feedback.right,example_id\nWhy?,So.,True,a\n');
  expect((await openRun(file)).trials).toMatchObject([{ input: 'Why?', answer: 'So.', outcome: 'passed' }]);
});

it('points out tasks that differ only in their typing', async () => {
  const { header } = await openRun(fileWith("task,pass\nZoë's order,1\nzoë’s\u00a0order,0\nother,1\n"));
  expect(header.notes).toEqual([expect.stringContaining('count as different tasks')]);
});

it('takes a retyped "plain" in its own CSV for the clean cell', async () => {
  const run = await openRun(fileWith(clean));
  const csv = renderCsv([{ run, report: report(run) }]);
  expect(Object.keys(await outcomesIn(fileWith(csv.replace('"plain"', 'Plain'))))).toEqual(['default']);
});

it('says that a file with a NUL character is not text', async () => {
  expect(await refusal(fileWith(clean.replace('b,', 'b\0,')))).toContain('NUL character');
});

it('passes partial credit only over a threshold, and reports its mean by task', async () => {
  const file = fileWith('task,score\na,0.5\na,1\nb,0.25\n');
  expect(await outcomesIn(file)).toEqual({ default: ['a failed', 'a passed', 'b failed'] });
  expect(await outcomesIn(file, { threshold: 0.5 })).toEqual({
    default: ['a passed', 'a passed', 'b failed'],
  });
  expect(report(await openRun(file)).agents[0].score).toMatchObject({ value: 0.5, taskSe: 0.25 });
});

it('never mixes models or scorers in one rate', async () => {
  expect(await outcomesIn(fileWith('task,agent,model,pass\na,x,m,1\na,x,n,0\n'))).toEqual({
    'x · m': ['a passed'],
    'x · n': ['a failed'],
  });
  for (const content of [
    'task,scorer,score\na,s,1\na,t,0\n',
    'example_id,id,feedback.s,feedback.t\na,r1,1,0\n',
  ]) {
    expect(await outcomesIn(fileWith(content))).toEqual({ s: ['a passed'], t: ['a failed'] });
    expect(await outcomesIn(fileWith(content), { scorer: 't' })).toEqual({ default: ['a failed'] });
  }
});

it('counts, gates and compares agents that tried different tasks', async () => {
  const rows = ['a,x,1', 'b,x,0', 'b,y,1', 'c,y,1'].flatMap((row) => Array(20).fill(row));
  const run = await openRun(fileWith(`task,agent,pass\n${rows.join('\n')}`));
  expect(report(run)).toMatchObject({
    unfinished: null,
    warnings: [],
    agents: [
      { trials: { planned: 40, passed: 20 }, tasks: { ungraded: [] } },
      { trials: { planned: 40, passed: 40 }, tasks: { ungraded: [] } },
    ],
  });
  const { rules } = await gate(run, { spec: { gate: [{ metric: 'pass^1', atLeast: 0.8 }] } });
  expect(rules.map(({ verdict }) => verdict)).toEqual(['fail', 'pass']);
  // Only task b is shared.
  expect(compare([run]).differences[0]).toMatchObject({ metric: 'pass^1', value: 1 });
});

it('calls unscored trials unscored, and never passes a gate on them', async () => {
  const run = await openRun(fileWith('task,outcome,seconds\na,,2\nb,skipped,4\n'));
  const text = renderReport(report(run), { colour: false, width: 100 });
  expect(text).toMatch(/2 trials unscored.*The median one took 3/s);
  expect(text).not.toContain('errored');
  expect((await gate(run, { spec: { gate: [{ metric: 'pass^1', atLeast: 0.1 }] } })).verdict).toBe(
    'inconclusive',
  );
});

it('joins names that differ only in how accents are stored, and points out other near twins', async () => {
  const { header } = await openRun(fileWith('task,agent,pass\né,Zoë,1\ne\u0301,Zoe\u0308,PASS.\né,zoë,0\n'));
  expect(header.design).toMatchObject({ agents: ['Zoë', 'zoë'], tasks: [{ id: 'é', trials: 2 }] });
  expect(header.notes).toContainEqual(expect.stringContaining('"Zoë" and "zoë" count as different agents'));
});

it('points out an agent that two compared files spell differently', async () => {
  const runWith = (name) => openRun(fileWith(`task,agent,pass\na,first,1\na,${name},0\n`));
  expect(compare([await runWith('gpt'), await runWith('ＧＰＴ')]).notes).toContainEqual(
    expect.stringContaining('"gpt" and "ＧＰＴ" count as different agents'),
  );
});

it('reads a column for each repeat, and a Markdown table', async () => {
  const trials = { default: ['a passed', 'a failed', 'b passed', 'b unscored'] };
  const wide = fileWith('Task,Run 1,Run 2,Cost\na,PASS,FAIL,2\nb,1,,3\nTotal,2,0,5\n');
  expect(await outcomesIn(wide)).toEqual(trials);
  expect(report(await openRun(wide)).agents[0].cost.total).toBeNull();
  const markdown = '| task | result |\n|:--|---|\n| a | ✅ |\n| a | ❌ |\n| b | pass |\n| b | - |\n';
  expect(await outcomesIn(fileWith(markdown))).toEqual(trials);
});

it('counts a repeat whose name has more words, and names any other column of outcomes', async () => {
  const file = fileWith(
    'Task,Run 1,Run 1 notes,Run 2,Run 3 (Dec 29),Rerun 4,Last go,Size\na,pass,slow,pass,fail,fail,fail,7\n',
  );
  expect(await outcomesIn(file)).toEqual({ default: ['a passed', 'a passed', 'a failed', 'a failed'] });
  expect((await openRun(file)).header.notes).toEqual([expect.stringMatching(/^"Last go" holds outcomes/)]);
});

it.each(['Result\na,pass,fail,pass', 'Score\na,pass,fail,0.5', 'Passed\na,pass,fail,1'])(
  'counts the repeats and not their summary: %j',
  async (rest) => {
    const file = fileWith(`Task,Run 1,Run 2,${rest}\n`);
    expect(await outcomesIn(file)).toEqual({ default: ['a passed', 'a failed'] });
    expect((await openRun(file)).header.notes).toEqual([expect.stringContaining('was not counted')]);
  },
);

it('keeps to the one outcome beside attempts that hold something else', async () => {
  const file = fileWith('Task,Attempt 1,Attempt 2,Result\na,Paris,Lyon,pass\n');
  expect(await outcomesIn(file)).toEqual({ default: ['a passed'] });
});

it.each([
  [
    'Task,Result,Result 2,Result 3\na,pass,fail,fail\n',
    'Result',
    /both "Result" and "Result 2" hold outcomes/,
  ],
  ['Task,Result,Run 2\na,pass,fail\n', 'Result', /both "Result" and "Run 2"/],
  ['Task,Passed,Failed\na,1,9\n', 'Passed', /beside "Failed", "Passed" seems to count trials/],
  ['Task,Runs,Passed\na,10,1\n', 'Passed', /beside "Runs"/],
])(
  'refuses a row that speaks of more trials than one, until a column is named: %j',
  async (text, outcome, why) => {
    const file = fileWith(text);
    await expect(openRun(file)).rejects.toThrow(why);
    expect((await openRun(file, { columns: { outcome } })).trials).toHaveLength(1);
  },
);

it('takes a tally under worded outcomes for no trial, and one among numbers for a task', async () => {
  const worded = fileWith('Task,Run 1,Run 2\na,pass,fail\nSum,1,0\nTotal passed,1,0\n');
  expect(await outcomesIn(worded)).toEqual({ default: ['a passed', 'a failed'] });
  expect(await outcomesIn(fileWith('Task,Passed,Failed\na,0,1\nsum,1,0\n'))).toEqual({
    default: ['a failed', 'sum passed'],
  });
});

it('says so where a pass has a score of 0', async () => {
  const file = fileWith('task,success,reward\na,true,0\na,true,0.5\nb,true,0\nb,false,0\n');
  expect((await openRun(file)).header.notes).toEqual([
    expect.stringMatching(/^In 2 rows of .*"success" is a pass and "reward" is 0/),
  ]);
  expect((await openRun(file, { threshold: 1 })).header.notes.join()).not.toContain('is a pass');
});

it('says so where the ids may only number the rows', async () => {
  const notes = async (rows) => (await openRun(fileWith(`id,question,pass\n${rows}`))).header.notes;
  expect(await notes('1,a,1\n2,a,0\n')).toEqual([expect.stringContaining('--task-column')]);
  expect(await notes('1,a,1\n2,b,0\n')).toEqual([]);
});

it('gives no advice about a spec, which it does not have', async () => {
  const { metricNeeds } = report(await openRun(fileWith('task,pass\na,1\n'))).agents[0];
  expect(metricNeeds.brier).toContain('--confidence-column');
  expect(Object.values(metricNeeds).join()).not.toMatch(/spec|gateway|λ/);
});

it("holds equal parts of a long table's trials once", async () => {
  const rows = 'a,1,2\nb,1,3\nc,1,2\n'.repeat(4000);
  const [a, b] = (await openRun(fileWith(`task,pass,cost\n${rows}`))).trials.slice(-2);
  expect([a.id === b.id, a.usage.usd]).toEqual([false, 2]);
  expect(a.ending).toBe(b.ending);
  expect(a.checks).toBe(b.checks);
});

it('takes columns by name', async () => {
  const file = fileWith('ticket,first,second\na,1,0\n');
  expect(await outcomesIn(file, { columns: { task: 'Ticket', outcome: 'second' } })).toEqual({
    default: ['a failed'],
  });
  expect(await refusal(file, { columns: { task: 'ticket', outcome: 'secnd' } })).toContain(
    'Did you mean "second"?',
  );
});

it('reads a long table in parts, with cells of several lines, and knows the line of an error', async () => {
  const rows = Array.from(
    { length: 3000 },
    (_, i) => `t${i % 10},"${'é'.repeat(200)}\n""x"", y",${i % 3 === 0}\n`,
  ).join('');
  const { trials } = await openRun(fileWith(`task,notes,passed\n${rows}`));
  expect([trials.length, trials.filter(({ outcome }) => outcome === 'passed').length]).toEqual([3000, 1000]);
  expect(await refusal(fileWith(`task,notes,passed\n${rows}z,,maybe\n`))).toContain(':6002: "maybe"');
});

it.each([
  ['task,passed,success\na,1,0\n', 'columns "passed" and "success". Name one with --outcome-column'],
  ['task,status,score\na,success,0\n', 'the outcome is ambiguous'],
  ['task,test_id,passed\na,b,1\n', 'the task is ambiguous'],
  ['task,notes\na,b\n', 'no column is clearly the outcome'],
  ['ticket,passed\na,1\n', '--task-column'],
  ['task,score\na,1\nb,4\n', 'Give the least that passes with --threshold'],
  ['task,passed\na,1\n,pass\nb,1\n', ':3: the task is missing'],
  ['task,passed,cost\na,1,2\nb,1', 'may be cut short'],
  ['task,run1,run2\na,1,0\nb,1', 'may be cut short'],
  ['Description,Status,Score,Named Scores,Grader Reason\na,PASS,1,,\n', "promptfoo's CSV"],
  ['task,passed\na,b,1\n', 'this row has 3 cells'],
  ['task,trial,passed\na,1,1\na,1,1\n', 'same trial number twice'],
  ['{"task":"a","passed":true}\n{"task":"a","pas', 'cut short'],
])('refuses %j', async (content, words) => {
  expect(await refusal(fileWith(content))).toContain(words);
});

it('gives the bad cells and rows together, in the order of their lines', async () => {
  const message = await refusal(
    fileWith('task,result,score\na,pass,1\na,pass,high\n,Pass (slow),1\nb,1,1,1\nb,meh,0\nb,0,0\n'),
  );
  expect(message.split('\n')).toEqual(
    [':3: "high"', ':4: the task is missing', ':4: "Pass (slow)"', ':5: this row has 4', ':6: "meh"'].map(
      (words) => expect.stringContaining(words),
    ),
  );
});

const longRows = `t,1,2,${'x'.repeat(400)}\n`.repeat(3000);

it('settles the encoding from the whole of a long table', async () => {
  const ending = (first) =>
    fileWith(
      Buffer.concat([
        Buffer.from(`task,pass,cost,padding\n${first},1,2,\n${longRows}`),
        Buffer.from('Zoë,1,2,\n', 'latin1'),
      ]),
    );
  expect((await openRun(ending('a'))).trials.map(({ task }) => task)).toContain('Zoë');
  expect(await refusal(ending('é'))).toMatch(/"Zo\uFFFD,1,2," is not UTF-8/);
});

it('reads a long table with CRLF, a fence and a lone quote', async () => {
  const text = `\`\`\`csv\ntask,pass,cost,padding\na,1,2,5" nail\n${longRows}`.replaceAll('\n', '\r\n');
  expect((await openRun(fileWith(`${text}\`\`\`\r\n`))).trials).toHaveLength(3001);
  expect(await refusal(fileWith(`${text}z,1,2,"open\r\n`))).toContain(':3004: a quote opens a cell');
});

it('gathers bad cells from every part of a long table, up to a cap', async () => {
  const ending = (rows) => refusal(fileWith(`task,pass,cost,padding\na,meh,1,\n${longRows}${rows}`));
  expect(await ending('z,maybe,1,\n')).toMatch(/:2: "meh".*\n.*:3003: "maybe"[^\n]*$/);
  const lines = (await ending('z,maybe,1,\n'.repeat(50))).split('\n');
  expect(lines.slice(19)).toEqual([expect.stringContaining(':3021:'), '… and more after these.']);
});

it.each([
  ['cost', '1', '€2', 'US dollars'],
  ['cost', '1', '"1,234"', 'could be 1234 or 1.234'],
  ['cost', '1.5', '"2,5"', 'has a decimal comma'],
  ['ms', '900', '"2,400"', 'Write 2400 or 2.4.'],
  ['ms', '900', 'timeout', 'is not a number'],
  ['confidence', '0.9', '150', 'neither from 0 to 1 nor a percentage'],
  ['confidence', '90', '80%', 'Write the whole column one way'],
  ['confidence', '90', '0.8', 'Write the whole column one way'],
])('reads nothing of a %s column with %s and %s, and says why', async (name, good, odd, words) => {
  const run = await openRun(fileWith(`task,pass,${name}\na,1,${good}\na,1,${good}\na,0,${odd}\n`));
  expect(run.trials).toEqual((await openRun(fileWith('task,pass\na,1\na,1\na,0\n'))).trials);
  expect(run.header.notes).toEqual([expect.stringMatching(/^No \w+ is read, since on line 4 of /)]);
  expect(run.header.notes[0]).toContain(words);
});

it('keeps no cost from before a late doubtful one, nor from another file', async () => {
  const files = [
    fileWith('task,pass,cost\nu,1,2\n'),
    fileWith(`task,pass,cost,padding\n${longRows}t,0,lots,\nt,0,€9,\n`),
  ];
  const { trials, header } = await openRun(files);
  expect(new Set(trials.map(({ usage }) => usage.usd))).toEqual(new Set([null]));
  expect(header.notes).toContainEqual(expect.stringMatching(/line 3002 .*"lots".* See also line 3003\.$/));
});

it('names the lines whose empty cells leave a cost or a time unknown', async () => {
  const { agents, notes } = report(
    await openRun(fileWith('task,agent,pass,cost,ms\na,x,1,2,5\na,y,1,2,\na,y,0,,5\na,y,,,\n')),
  );
  expect(agents.map(({ cost }) => cost.total)).toEqual([2, null]);
  expect(notes).toContainEqual(expect.stringContaining('"cost" has no number on lines 4 and 5.'));
  expect(notes).toContainEqual(expect.stringContaining('"ms" has no number on line 3.'));
});

it.each(['Notes', 'Comment', 'Reason'])("takes a failure's reason from %s", async (name) => {
  const { trials } = await openRun(
    fileWith(`task,result,${name}\na,fail,paused twice\nb,pass,slow\nc,timeout,\n`),
  );
  expect(trials.map(({ reason }) => reason)).toEqual(['paused twice', null, 'The source records a timeout.']);
});

it('prefers a reason or an error to a remark', async () => {
  const { trials } = await openRun(fileWith('task,pass,notes,reason,error\na,0,n,r,e\nb,0,n,,e\nc,0,n,,\n'));
  expect(trials.map(({ reason }) => reason)).toEqual(['r', 'e', 'n']);
});

it('reads its own CSV with no flag, and keeps the cells apart', async () => {
  const run = madeUpRun({ cells: grid([0], [0, 0.2]) }, ({ lambda, repeat }) =>
    repeat === 1 ? errored : lambda > 0 && repeat > 6 ? failed : {},
  );
  const { agents, notes } = report(await openRun(fileWith(renderCsv([{ run, report: report(run) }]))));
  expect(agents).toMatchObject([
    { name: 'default', trials: { passed: 9, failed: 0, errored: 1 } },
    { name: expect.stringMatching(/^default.*λ 0\.2$/), trials: { passed: 5, failed: 4, errored: 1 } },
  ]);
  expect(notes).toContainEqual(expect.stringContaining('an agent of its own'));
});

it('knows its own CSV after a spreadsheet has moved columns and written decimal commas', async () => {
  const heading = 'Passed;Outcome;Run;Trial;Agent;Task;Tags;Epsilon;Lambda;Condition;Repeat;Attempt';
  const rows = ['1;passed;r;11;a;t;;0;0;plain;1;1', '0;failed;r;12;a;t;;0;0,2;plain;1;1'];
  const { header } = await openRun(fileWith([heading, ...rows, ''].join('\n')));
  expect(header.design.agents).toEqual(['a', expect.stringMatching(/λ 0\.2$/)]);
});
