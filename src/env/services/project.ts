import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { Mirror, TrialCopy } from '../sandbox/mirror.ts';
import { CompiledModules, TrialModules } from './trial-modules.ts';

/** What the services of one trial have of the user's project. No other trial sees what they do to it. */
export interface TrialProject {
  files: TrialCopy;
  modules: TrialModules;
  /** Only once its services have stopped. */
  close(): void;
}

/** The user's own files and code, which each trial gets afresh. */
export class Project {
  readonly mirror: Mirror;
  readonly #compiled = new CompiledModules();
  readonly #scratch: string;

  /** `named` are the files that the spec's agents and services may name. */
  constructor(specDir: string, named: readonly string[], scratch: string) {
    this.mirror = new Mirror(specDir, named, scratch);
    this.#scratch = scratch;
  }

  /** `folder` gives an empty folder of the trial's. Without one, this is for work that belongs to no trial. */
  open(folder = (name: string): string => this.#spareFolder(name)): TrialProject {
    const files = new TrialCopy(this.mirror);
    const modules = new TrialModules(this.#compiled, files, folder);
    return {
      files,
      modules,
      close() {
        modules.close();
        files.giveBack();
      },
    };
  }

  #spareFolder(name: string): string {
    const path = join(this.#scratch, 'modules', name);
    mkdirSync(path, { recursive: true });
    return path;
  }
}
