import { expect, test } from 'vitest';
import { project } from '../../test/project.fixture.ts';
import { importedCode } from './code.ts';

/** The first file is the one that the spec names. */
function importsOf(files) {
  const { dir } = project(files);
  return Object.keys(importedCode({ dir, code: { [Object.keys(files)[0]]: 'hash' } })).sort();
}

test('JavaScript: every form of import, however deep, through a cycle, and no package', () => {
  const found = importsOf({
    'agent.mjs': `import a from './a.mjs'; import "./effect.js"; export * from './lib';
      const lazy = await import( './lazy.mjs' ); import zod from 'zod'; import './gone.js';
      import './node_modules/pkg/index.js'; import data from './data.json' with { type: 'json' };`,
    'a.mjs': `import './agent.mjs'; require('./old');`,
    'old.cjs': '',
    'effect.js': '',
    'lazy.mjs': '',
    'data.json': '{}',
    'lib/index.js': `import '../up.js';`,
    'up.js': '',
    'unused.js': '',
    'node_modules/pkg/index.js': '',
  });
  expect(found).toEqual(['a.mjs', 'data.json', 'effect.js', 'lazy.mjs', 'lib/index.js', 'old.cjs', 'up.js']);
});

test('TypeScript: a name that ends in .js, .mjs or nothing', () => {
  const found = importsOf({
    'agent.ts': `import { a } from './a.js'; import {\n  b,\n} from './b'; import './c.mjs'; import './ui';`,
    'a.ts': '',
    'b.ts': '',
    'c.mts': '',
    'ui/index.ts': `export { V } from './view.js';`,
    'ui/view.tsx': '',
  });
  expect(found).toEqual(['a.ts', 'b.ts', 'c.mts', 'ui/index.ts', 'ui/view.tsx']);
});

test("Python: absolute and relative imports, with each package's own file", () => {
  const found = importsOf({
    'app/agent.py':
      'import os, tools as t\nimport shop.db.rows\nfrom pkg import (\n  one,\n  two as deux,\n)\n',
    'app/tools.py': 'def f():\n    import late\n',
    'app/late.py': '',
    'shop/__init__.py': '',
    'shop/db/__init__.py': '',
    'shop/db/rows.py': 'from ..prices import table\nfrom . import sibling\n',
    'shop/db/sibling.py': '',
    'shop/prices.py': '',
    'pkg/one.py': '',
    'pkg/two.py': '',
    'pkg/unused.py': '',
  });
  expect(found).toEqual([
    'app/late.py',
    'app/tools.py',
    'pkg/one.py',
    'pkg/two.py',
    'shop/__init__.py',
    'shop/db/__init__.py',
    'shop/db/rows.py',
    'shop/db/sibling.py',
    'shop/prices.py',
  ]);
});
