// A process of its own, which outlives the harness just long enough to clear up after it. It reads "+PID" and
// "-PID" as process groups come and go; the pipe closes however the harness ends, `kill -9` included.
import { rmSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { killTrees } from './process-tree.ts';

const [mark = '', scratch = ''] = process.argv.slice(2);
const groups = new Set<number>();
let older = new Set<number>();

for await (const line of createInterface({ input: process.stdin })) {
  if (line.startsWith('[')) older = new Set(JSON.parse(line) as number[]);
  else if (line.startsWith('+')) groups.add(Number(line.slice(1)));
  else groups.delete(Number(line.slice(1)));
}

// A process may fork as it is being killed, so look again until none is found.
for (let round = 0; round < 50 && killTrees([...groups], mark, older) > 0; round++) await sleep(10);
rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
