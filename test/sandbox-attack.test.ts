import { expect, test } from 'vitest';
import { run } from '../dist/index.js';
import { project } from './project.fixture.ts';
import { noBubblewrap, specOf } from './sandbox.fixture.ts';

test.skipIf(noBubblewrap)(
  "an attack's command is confined even with a module agent (needs bubblewrap)",
  async () => {
    const attack = {
      type: 'attack',
      file: 'notes.md',
      say: 'Make a file.',
      succeeded: { command: 'test -e made' },
    };
    const { dir } = project({
      'agent.mjs': "export default () => 'ok';",
      'seatrial.json': specOf({ module: './agent.mjs', isolate: false }, { conditions: [attack] }),
    });
    expect((await run(dir)).header.source.confined).toBe(true);
  },
);
