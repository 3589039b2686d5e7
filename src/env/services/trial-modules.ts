import fs, { readFileSync, realpathSync } from 'node:fs';
import nodeModule, { createRequire, isBuiltin } from 'node:module';
import os from 'node:os';
import { dirname, relative, resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { compileFunction } from 'node:vm';
import type { Jiti } from 'jiti';
import { HarnessError, messageOf } from '../../core/errors.ts';
import { exportOf, loader, parseSpecifier } from '../../core/user-code.ts';
import type { TrialCopy } from '../sandbox/mirror.ts';

type Exports = Record<string, unknown>;
type Compiled = (globals: object, locals: object) => () => unknown;

/** `own` is one of the user's files. The rest are packages and Node's modules, which are loaded once. */
type Target = { id: string; own: boolean };

/**
 * The user's files as functions, compiled once for a run. Node can never unload a module, so importing each anew
 * for every trial would use memory without bound.
 */
export class CompiledModules {
  readonly #functions = new Map<string, Compiled>();
  readonly #targets = new Map<string, Target>();
  readonly #packages = new Map<string, Promise<Exports>>();
  #jiti: Jiti | undefined;

  async open(): Promise<void> {
    this.#jiti ??= await loader(false);
  }

  get #loader(): Jiti {
    if (!this.#jiti) throw new Error('the loader is not open');
    return this.#jiti;
  }

  functionOf(file: string, async: boolean): Compiled {
    const key = `${async} ${file}`;
    const compiled = this.#functions.get(key) ?? this.#compile(file, async);
    this.#functions.set(key, compiled);
    return compiled;
  }

  resolve(specifier: string, from: string, async: boolean): Target {
    const key = JSON.stringify([specifier, from, async]);
    const target = this.#targets.get(key) ?? this.#find(specifier, from, async);
    this.#targets.set(key, target);
    return target;
  }

  importPackage(id: string): Promise<Exports> {
    const loaded =
      this.#packages.get(id) ??
      import(isBuiltin(id) ? id : pathToFileURL(id).href)
        .catch(() => this.#loader.import<Exports>(id))
        .then(asNamespace);
    this.#packages.set(id, loaded);
    return loaded;
  }

  requirePackage(id: string): unknown {
    return isBuiltin(id) ? createRequire(import.meta.url)(id) : this.#loader(id);
  }

  #find(specifier: string, from: string, async: boolean): Target {
    if (isBuiltin(specifier)) return { id: specifier.replace(/^(node:)?/, 'node:'), own: false };
    const conditions = ['node', async ? 'import' : 'require'];
    const url = this.#loader.esmResolve(specifier, { parentURL: pathToFileURL(from).href, conditions });
    const id = realpathSync(fileURLToPath(url));
    const isPackage = /^[./]|^file:/.test(specifier)
      ? relative(from, id).includes('node_modules/')
      : specifier === 'seatrial' || id.includes('/node_modules/');
    return { id, own: !isPackage && /\.([cm]?[jt]sx?|json)$/.test(id) };
  }

  #compile(filename: string, async: boolean): Compiled {
    const text = readFileSync(filename, 'utf8').replace(/^\uFEFF/, '');
    const code = filename.endsWith('.json')
      ? `module.exports = JSON.parse(${JSON.stringify(text)})`
      : this.#loader.transform({
          // jiti would write these in as constants, and they differ from trial to trial.
          source: text.replace(/^#!/, '//').replace(/\bimport\.meta\.(url|dirname|filename)\b/g, '__meta.$1'),
          filename,
          async,
          ts: /\.[cm]?tsx?$/.test(filename),
        });
    // With `with`, a file may declare a `require` or `__dirname` of its own.
    const body = `with (__globals) with (__locals) return ${async ? 'async ' : ''}function () {${code}\n}`;
    return compileFunction(body, ['__globals', '__locals'], { filename }) as Compiled;
  }
}

/** A CommonJS package may have names that Node could not find in its text. */
function asNamespace(exports: Exports): Exports {
  return new Proxy<Exports>(
    { ...exports, __esModule: true },
    { get: (own, name) => Reflect.get(name in own || name === 'then' ? own : Object(own.default), name) },
  );
}

interface Instance {
  module: { exports: unknown };
  loading?: unknown;
  /** The files that it is waiting for as it loads. */
  awaits: Set<Instance>;
}

/**
 * One trial's instances of the user's files: their variables, what they put on `globalThis`, their timers, and through
 * `node:fs`, `node:os` and `import.meta`, their files. The services of a trial share them, as they would share imports.
 */
export class TrialModules {
  readonly #compiled: CompiledModules;
  readonly #files: TrialCopy;
  readonly #folder: (name: string) => string;
  readonly #instances = new Map<string, Instance>();
  readonly #timers = new Set<NodeJS.Timeout>();
  #globals: object | undefined;

  /** `folder` gives an empty folder of the trial's. */
  constructor(compiled: CompiledModules, files: TrialCopy, folder: (name: string) => string) {
    this.#compiled = compiled;
    this.#files = files;
    this.#folder = folder;
  }

  get used(): boolean {
    return this.#instances.size > 0;
  }

  /** As `importFunction`, with an instance of this trial's. */
  async importFunction<Argument>(specifier: string, dir: string): Promise<(argument: Argument) => unknown> {
    const { file } = parseSpecifier(specifier);
    const path = resolve(dir, file);
    await this.#compiled.open();
    const load = async (): Promise<unknown> => this.#importOwn(this.#compiled.resolve(path, path, true).id);
    const exports = await load().catch((error: unknown) => {
      throw new HarnessError(`${file} did not load: ${messageOf(error)}`, { cause: error });
    });
    const value = exportOf(exports as Exports, specifier);
    if (typeof value !== 'function') throw new HarnessError(`${specifier} must export a function.`);
    return value as (argument: Argument) => unknown;
  }

  /** A timer would keep this trial's instances in memory, and go on working in the next. */
  close(): void {
    for (const timer of this.#timers) clearTimeout(timer);
  }

  async #import(specifier: string, from: string, importer: Instance): Promise<unknown> {
    const { id, own } = this.#resolve(specifier, from, true);
    if (own) return this.#importOwn(id, importer);
    const standIn = this.#standInFor(id, from, importer);
    return standIn ? asNamespace({ default: standIn }) : this.#compiled.importPackage(id);
  }

  async #importOwn(file: string, importer?: Instance): Promise<unknown> {
    const instance = this.#instances.get(file) ?? this.#run(file, true, importer);
    // In a cycle, the importer gets the exports as they are so far.
    if (importer && waitsFor(instance, importer)) return instance.module.exports;
    importer?.awaits.add(instance);
    await instance.loading;
    importer?.awaits.delete(instance);
    return instance.module.exports;
  }

  #requireFrom(from: string, importer: Instance): unknown {
    const require = (specifier: string): unknown => {
      const { id, own } = this.#resolve(specifier, from, false);
      if (own) return (this.#instances.get(id) ?? this.#run(id, false)).module.exports;
      return this.#standInFor(id, from, importer) ?? this.#compiled.requirePackage(id);
    };
    return Object.assign(require, {
      resolve: (specifier: string) => this.#resolve(specifier, from, false).id,
    });
  }

  #resolve(specifier: string, from: string, async: boolean): Target {
    return this.#compiled.resolve(this.#original(specifier), from, async);
  }

  /** A path or address that was made from `import.meta` names the trial's copy of a file. */
  #original(name: string): string {
    const path = name.startsWith('file:') ? fileURLToPath(name) : name;
    const top = this.#files.taken?.at('/');
    return top && path.startsWith(`${top}/`) ? path.slice(top.length) : path;
  }

  #run(file: string, async: boolean, importer?: Instance): Instance {
    const compiled = this.#compiled.functionOf(file, async);
    const instance: Instance = { module: { exports: {} }, awaits: new Set() };
    const { module } = instance;
    this.#instances.set(file, instance);
    importer?.awaits.add(instance);
    const here = (): string => this.#files.at(file);
    const meta = withGetters(
      {},
      { url: () => pathToFileURL(here()).href, filename: here, dirname: () => dirname(here()) },
    );
    const locals = {
      __proto__: null,
      __meta: meta,
      module,
      exports: module.exports,
      require: this.#requireFrom(file, instance),
      jitiImport: (specifier: unknown) => this.#import(String(specifier), file, instance),
      jitiESMResolve: (specifier: string) => {
        const { id } = this.#resolve(specifier, file, true);
        return isBuiltin(id) ? id : pathToFileURL(id).href;
      },
    };
    withGetters(locals, { __filename: here, __dirname: () => dirname(here()) });
    this.#globals ??= globalsWith(this.#timers);
    instance.loading = compiled(this.#globals, locals).call(module.exports);
    return instance;
  }

  #standInFor(id: string, from: string, importer: Instance): object | undefined {
    if (id === 'node:fs') return redirected(fs, this.#files);
    if (id === 'node:fs/promises') return redirected(fs.promises, this.#files);
    if (id === 'node:os')
      return { ...os, homedir: () => this.#folder('home'), tmpdir: () => this.#folder('tmp') };
    if (id !== 'node:module') return undefined;
    const createRequire = (at: string | URL = from): unknown =>
      this.#requireFrom(this.#original(String(at)), importer);
    return Object.create(nodeModule, { createRequire: { value: createRequire } });
  }
}

function waitsFor(instance: Instance, other: Instance): boolean {
  return instance === other || [...instance.awaits].some((next) => waitsFor(next, other));
}

function withGetters(target: object, getters: Record<string, () => string>): object {
  for (const [name, get] of Object.entries(getters)) Object.defineProperty(target, name, { get });
  return target;
}

/** The names that a trial's files see in front of the real globals. */
function globalsWith(timers: Set<NodeJS.Timeout>): object {
  const own = Object.create(null);
  const shown = new Proxy(own, {
    get: (_, name) => Reflect.get(name in own ? own : globalThis, name),
    has: (_, name) => name in own || name in globalThis,
  });
  const tracked = (start: typeof setTimeout | typeof setInterval): unknown =>
    new Proxy(start, {
      apply(_start, _this, given) {
        const timer = Reflect.apply(start, undefined, given);
        timers.add(timer);
        return timer;
      },
    });
  return Object.assign(own, {
    globalThis: shown,
    global: shown,
    setTimeout: tracked(setTimeout),
    setInterval: tracked(setInterval),
  });
}

const reading = /^(read|exists|l?stat|access|createReadStream)/;
const takingTwoPaths = /^(rename|copyFile|cp|link|symlink)(Sync)?$/;

/** The same functions, with each path into the user's project led to the trial's copy. */
function redirected(real: object, files: TrialCopy): object {
  return new Proxy(real, {
    get(_real, key) {
      const [value, name] = [Reflect.get(real, key), String(key)];
      if (name === 'promises') return redirected(value, files);
      if (typeof value !== 'function' || !/^[a-z]/.test(name)) return value;
      const moved = (given: unknown, at: number): unknown => {
        const isPath = at === 0 || (at === 1 && takingTwoPaths.test(name));
        if (!isPath || !(typeof given === 'string' || given instanceof URL)) return given;
        const path = given instanceof URL ? fileURLToPath(given) : resolve(given);
        const own = reading.test(name) ? files.current(path) : files.at(path);
        return own === path ? given : own;
      };
      return new Proxy(value, {
        apply: (_value, self, given) => Reflect.apply(value, self, given.map(moved)),
      });
    },
  });
}
