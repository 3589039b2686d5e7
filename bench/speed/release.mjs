// This build against another, such as the last release, by CPU time.
import { join } from 'node:path';
import { cpuSecondsOf, folderWith, inTurns, root, timed } from './bench.mjs';
import { noOp } from './peers.mjs';

const rows = Array.from({ length: 150_000 }, (_, at) => `task-${at >> 3},${at % 7 < 4},0.0${at % 97}\n`);

const works = {
  '10,000 no-op module trials': () => [['run'], noOp(10_000)],
  '`import` of 150,000 rows of CSV': () => [
    ['import', 'results.csv', '--out', 'run'],
    folderWith({ 'results.csv': `task,passed,cost\n${rows.join('')}` }),
  ],
};

/** `release` is the folder of a package that has been built. Without one, there is no row. */
export async function* againstRelease({ release, rounds }) {
  for (const [work, prepare] of release ? Object.entries(works) : []) {
    const side = (dir) => () => {
      const [args, cwd] = prepare();
      return cpuSecondsOf(() => timed([process.execPath, join(dir, 'dist/cli/main.js'), ...args], { cwd }));
    };
    const [ours, theirs] = await inTurns(rounds, side(root), side(release));
    yield {
      work: `CPU time of ${work}, against the release`,
      measured: `${ours.toFixed(2)} s against ${theirs.toFixed(2)} s`,
      ratio: ours / theirs,
      atMost: 1,
    };
  }
}
