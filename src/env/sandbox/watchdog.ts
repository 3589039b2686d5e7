// A process of its own, which outlives the harness just long enough to clear up after it. It reads "+PID" and
// "-PID" as process groups come and go; the pipe closes however the harness ends, `kill -9` included.
import { createInterface } from 'node:readline';
import { endTrees } from '../../core/processes.ts';
import { removeContainers } from '../containers/leftovers.ts';
import { removeTree } from './remove-tree.ts';

const [mark = '', scratch = ''] = process.argv.slice(2);
const groups = new Set<number>();
let older = new Set<number>();

for await (const line of createInterface({ input: process.stdin })) {
  if (line.startsWith('[')) older = new Set(JSON.parse(line) as number[]);
  else if (line.startsWith('+')) groups.add(Number(line.slice(1)));
  else groups.delete(Number(line.slice(1)));
}

await endTrees([...groups], mark, older);
await removeContainers(scratch);
removeTree(scratch);
