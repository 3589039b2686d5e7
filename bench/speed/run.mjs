// npm run bench [-- ROW...] [--rounds N] [--peers DIR] [--release DIR]. See bench/performance.md.
import { cpus, homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { commands } from './commands.mjs';
import { gateway } from './gateway.mjs';
import { heavy } from './heavy.mjs';
import { againstInspect, againstPromptfoo } from './peers.mjs';
import { againstRelease } from './release.mjs';
import { install, memory, report, version } from './size.mjs';
import { manyAtOnce, workers } from './waiting.mjs';

const rows = {
  promptfoo: againstPromptfoo,
  inspect: againstInspect,
  release: againstRelease,
  commands,
  gateway,
  waiting: manyAtOnce,
  heavy,
  memory,
  report,
  workers,
  version,
  install,
};

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    rounds: { type: 'string', default: '3' },
    release: { type: 'string' },
    peers: { type: 'string', default: join(homedir(), '.cache/seatrial-peers') },
  },
});
const unknown = positionals.find((name) => !(name in rows));
if (unknown) {
  console.error(`There is no row "${unknown}". Known: ${Object.keys(rows).join(', ')}.`);
  process.exit(2);
}

console.log(`${cpus().length} cores of ${cpus()[0].model}, Node ${process.versions.node}\n`);
console.log('| Work | Measured | Ratio | Target | Met |\n|---|---|---|---|---|');
let missed = false;
for (const name of positionals.length > 0 ? positionals : Object.keys(rows)) {
  const settings = {
    rounds: Number(values.rounds),
    peers: resolve(values.peers),
    release: values.release && resolve(values.release),
  };
  for await (const { work, measured, ratio, atLeast, atMost } of rows[name](settings)) {
    const met = atLeast ? ratio >= atLeast : ratio <= atMost;
    const verdict =
      ratio === undefined
        ? ['', '', '']
        : [ratio.toFixed(2), atLeast ? `≥ ${atLeast}` : `≤ ${atMost}`, met ? 'yes' : '**no**'];
    missed ||= ratio !== undefined && !met;
    console.log(`| ${[work, measured, ...verdict].join(' | ')} |`);
  }
}
process.exit(missed ? 1 : 0);
