import { basename, dirname, join, resolve } from 'node:path';
import { packageDir } from '../../core/package.ts';
import {
  entryAt,
  findProgram,
  isBroad,
  isWithin,
  linksOnTheWay,
  realPath,
  upFrom,
} from '../../core/paths.ts';
import { isEnvironment, isWithheld, packedIn, survey } from './folder-copy.ts';
import { installsHolding, isScript, linkedPackages, lookedUpFrom, projectOf, shebangOf } from './installs.ts';
import type { Launch } from './supervisor.ts';
import { isVisible, type Mount, simplified, type View } from './view.ts';

/** Variables that list where an interpreter finds its code. */
export const searchPaths = [
  'PATH',
  'PYTHONPATH',
  'NODE_PATH',
  'CLASSPATH',
  'LD_LIBRARY_PATH',
  'JAVA_HOME',
  'VIRTUAL_ENV',
];

/** A script may call these without the command naming them. */
const usualPrograms = ['node', 'python', 'python3'];

/** What is the same for every program of a run. Paths are real ones, except for `specDir` and `read`. */
export interface BaseView {
  view: View;
  specDir: string;
  realSpecDir: string;
  /** Installed packages within the spec's folder. */
  packed: readonly string[];
  hidden: readonly string[];
  read: readonly string[];
  scratch: string;
}

/** Adds to the base view what one command needs in order to run. A check may see the hidden files that it names. */
export function viewFor({ named = [], env, cwd }: Launch, base: BaseView, isCheck: boolean): View {
  const needs = new Needs(
    base,
    env.PATH?.split(':')
      .filter((folder) => !isWithin(folder, base.scratch))
      .join(':'),
  );
  // What lies in a trial's folders is the agent's work: a link there must not decide what is shown.
  const placeOf = (word: string): string[] =>
    [resolve(cwd, word)].filter((path) => word && !isWithin(path, base.scratch));
  for (const path of base.read) needs.grant(path);
  needs.keepLinks(base.specDir);
  for (const path of [...base.packed, ...lookedUpFrom(base.specDir)]) needs.show(path);
  for (const path of [join(packageDir, 'dist'), ...lookedUpFrom(packageDir).filter(isForNode)])
    needs.show(path);
  for (const path of searchPaths.flatMap((name) => env[name]?.split(':') ?? []).flatMap(placeOf))
    needs.showWithInstall(path);
  for (const word of [process.execPath, ...usualPrograms]) needs.showProgram(word);
  for (const path of named.flatMap(placeOf)) {
    if (isCheck && base.hidden.some((file) => isWithin(realPath(path) ?? path, file))) needs.grant(path);
    needs.showFile(path);
  }
  for (const word of named) if (!word.includes('/')) needs.showProgram(word);
  return simplified(needs.view);
}

/** The files in the spec's folder that a command names. A service or a module agent may write them as the run goes on. */
export function namedInSpecDir(
  { named = [], cwd }: Launch,
  { specDir, realSpecDir, scratch, hidden }: BaseView,
  view: View,
  current: (path: string) => string,
): string[] {
  return (
    named
      .map((word) => resolve(cwd, word))
      .filter((path) => isWithin(path, specDir) && !isWithin(path, scratch))
      .map((path) => realPath(path) ?? realSpecDir + path.slice(specDir.length))
      .filter((real) => entryAt(current(real))?.isFile() && isVisible(view, real))
      // A hidden script is a grader, which no service may rewrite for the agent.
      .filter((real) => !(isScript(real) && upFrom(real).some((step) => isWithheld(step, hidden))))
  );
}

function isForNode(path: string): boolean {
  return basename(path) === 'node_modules' || path === join(packageDir, 'package.json');
}

class Needs {
  readonly view: Map<string, Mount>;
  readonly #hidden: readonly string[];
  readonly #path: string | undefined;
  readonly #followed = new Set<string>();

  constructor({ view, hidden }: BaseView, path: string | undefined) {
    this.view = new Map(view);
    this.#hidden = hidden;
    this.#path = path;
  }

  /** Shows a path even if it is withheld or broad. What is withheld within it stays so. */
  grant(path: string): void {
    const real = this.keepLinks(path);
    if (real) this.#add(real, true);
  }

  /** Returns the real path, if it is shown. */
  show(path: string, lookInside = true): string | undefined {
    const real = this.#allowed(path);
    if (!real) return undefined;
    this.keepLinks(path);
    this.#add(real, lookInside);
    return real;
  }

  showWithInstall(path: string): string | undefined {
    const real = this.#allowed(path);
    if (!real) return undefined;
    // A virtualenv's python is a link out of it, so each stop on the way counts.
    for (const stop of [real, ...linksOnTheWay(path).map(([link]) => dirname(link))])
      for (const install of installsHolding(stop).reverse()) this.show(install, false);
    return this.show(path);
  }

  showProgram(word: string): void {
    const file = word.startsWith('/') ? word : findProgram(word, this.#path);
    if (file) this.showFile(file);
  }

  showFile(path: string): void {
    const real = this.#allowed(path);
    if (!real || !this.#isNew(`file ${path}`)) return;
    const script = entryAt(real)?.isFile() && isScript(real);
    const apart = script && !isVisible(this.view, real) && installsHolding(real).length === 0;
    const project = apart ? projectOf(real) : undefined;
    if (project) for (const needed of [project, ...lookedUpFrom(project)]) this.show(needed);
    this.showWithInstall(path);
    if (script) for (const word of shebangOf(real)) this.showProgram(word);
  }

  /** Makes the path lead where it does on the host, and returns that. */
  keepLinks(path: string): string | undefined {
    for (const [link, text] of linksOnTheWay(path))
      if (!this.view.has(link)) this.view.set(link, { type: 'link', text });
    return realPath(path);
  }

  #allowed(path: string): string | undefined {
    const real = /^\/(dev|proc|sys)(\/|$)/.test(path) ? undefined : realPath(path);
    const entry = real ? entryAt(real) : undefined;
    if (!real || !(entry?.isFile() || entry?.isDirectory()) || isBroad(real)) return undefined;
    if (this.view.get(real)?.type === 'hidden') return undefined;
    return upFrom(real).some((step) => isWithheld(step, this.#hidden)) ? undefined : real;
  }

  #add(real: string, lookInside: boolean): void {
    if (!isVisible(this.view, real)) {
      this.view.set(real, { type: 'shown' });
      const { top, withheld = [] } = lookInside ? survey(real, this.#hidden) : {};
      for (const path of withheld) if (!this.view.has(path)) this.view.set(path, { type: 'hidden' });
      for (const packed of top ? packedIn(top) : []) this.#followPackages(packed);
    }
    this.#followPackages(real);
  }

  #followPackages(folder: string): void {
    if (!this.#isNew(`packages ${folder}`)) return;
    if (isEnvironment(folder)) this.showFile(join(folder, 'bin/python'));
    if (basename(folder) === 'node_modules')
      for (const link of linkedPackages(folder)) this.showWithInstall(link);
  }

  #isNew(key: string): boolean {
    return this.#followed.size < this.#followed.add(key).size;
  }
}
