// Loaded into every Node program of an agent, through NODE_OPTIONS. It offers the wrapper, and hooks each framework.

import { existsSync, realpathSync } from 'node:fs';
import Module from 'node:module';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { builtin } from './builtin.ts';
import { reportUnfit } from './calls.ts';
import type { Hook } from './frameworks/hook.ts';
import { hooks } from './frameworks/index.ts';
import { type Patch, patcher } from './patches.ts';
import { wrapTool } from './wrapper.ts';

const installerName = 'seatrial.installHook';
const patches = hooks.map(patchFor);
const codeFor = patcher(patches);

Object.defineProperties(globalThis, {
  seatrialTool: { value: wrapTool, configurable: true },
  [Symbol.for(installerName)]: { value: install, configurable: true },
});
patchCommonJs();
// Module hooks slow a program's start, so one with no framework in reach gets none. Their thread runs this file too.
if (hasFramework() && builtin('node:worker_threads').isMainThread)
  Module.register?.(new URL('./loader.js', import.meta.url), { data: patches });

/** Only code inside a module can replace one of its bindings. At the end, it moves no line. */
function patchFor({ package: name, file, binding }: Hook, index: number): Patch {
  const exported = `if (typeof exports === 'object' && exports.${binding} === old) exports.${binding} = hooked;`;
  const replace = `(old, hooked) => { ${binding} = hooked; ${exported} }`;
  return {
    pattern: `/node_modules/${name}/${file}(\\?|$)`.replaceAll('/', '[\\\\/]'),
    code: `\n;globalThis[Symbol.for('${installerName}')]?.(${index}, () => ${binding}, ${replace});\n`,
  };
}

function install(index: number, read: () => never, replace: (old: unknown, hooked: unknown) => void): void {
  const hook = hooks[index];
  try {
    const old = read();
    const hooked = hook?.wrap(old);
    if (hooked !== old) replace(old, hooked);
  } catch (error) {
    reportUnfit(hook?.package ?? '', String(error));
  }
}

/** This also gets an ES module that is loaded by `require`. */
function patchCommonJs(): void {
  const prototype = Module.prototype as unknown as {
    _compile(source: string, file: string, ...rest: unknown[]): unknown;
  };
  const compile = prototype._compile;
  prototype._compile = function (source, file, ...rest) {
    const code = codeFor(file);
    return compile.call(this, code ? withCode(source, code) : source, file, ...rest);
  };
}

/** tsx turns an ES module into CommonJS inside a function, which hides its bindings from what follows. */
function withCode(source: string, code: string): string {
  const end = source.startsWith('__filename=') ? source.lastIndexOf('\n})()') : -1;
  return end < 0 ? source + code : source.slice(0, end) + code + source.slice(end);
}

function hasFramework(): boolean {
  const own = fileURLToPath(new URL('../../..', import.meta.url));
  const [, entry = ''] = process.argv;
  const starts = [process.cwd(), process.env.SEATRIAL_MODULE_DIR, existsSync(entry) && realpathSync(entry)];
  const folders = new Set<string>();
  for (const start of starts)
    for (let folder = start; folder && !folders.has(folder); folder = dirname(folder)) folders.add(folder);
  // pnpm keeps there the packages that a project does not name itself.
  return [...folders]
    .filter((folder) => join(folder, '/') !== own)
    .flatMap((folder) =>
      ['node_modules', 'node_modules/.pnpm/node_modules'].map((name) => join(folder, name)),
    )
    .some((modules) => hooks.some((hook) => existsSync(join(modules, hook.package))));
}
