import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, posix } from 'node:path';
import type { State } from '../../core/change.ts';
import { HarnessError } from '../../core/errors.ts';
import { isObject, type Json } from '../../core/json.ts';
import type { Ability, Column, Service } from '../../core/service.ts';
import { expand, type Scope } from '../../core/template.ts';
import { listed } from '../../core/text.ts';
import { workspaceName } from '../../env/services/workspace/options.ts';
import { ignoredBy } from '../../env/services/workspace/tracker.ts';
import type { Check } from '../checks/check.ts';

/** What a check asked for is not in the record. The message can follow "it". */
export class NotInRecord extends Error {}

export interface RecordedServices {
  /** What each of the run's services could do. */
  abilities: Readonly<Record<string, readonly Ability[]>>;
  /** Undefined for a service whose state was not kept. */
  stateOf(service: string): State | undefined;
  /** A real database that holds this state. */
  database(service: string, state: State): Promise<Service>;
  /** The workspace's names whose changes were not recorded. */
  ignore: readonly string[];
  /** An empty folder. */
  dir: string;
}

/** What a finished trial's services held at its end, rebuilt from snapshots as checks ask for it. */
export class EndState {
  readonly #recorded: RecordedServices;
  readonly #databases = new Map<string, Promise<Service>>();

  constructor(recorded: RecordedServices) {
    this.#recorded = recorded;
  }

  get tables(): Record<string, string[] | undefined> {
    return Object.fromEntries(
      this.#able('sql').map((name) => {
        const state = this.#recorded.stateOf(name);
        return [name, state && Object.keys(state)];
      }),
    );
  }

  async query(service: string | undefined, sql: string, scope: Scope): Promise<Json[][]> {
    return (await (await this.#database(service)).query?.(sql, scope)) ?? [];
  }

  async columns(service: string | undefined, sql: string, scope: Scope): Promise<Column[]> {
    return (await (await this.#database(service)).columns?.(sql, scope)) ?? [];
  }

  #database(service: string | undefined): Promise<Service> {
    const [name, state] = this.#only('sql', service);
    const database = this.#databases.get(name) ?? this.#recorded.database(name, state);
    this.#databases.set(name, database);
    return database;
  }

  async read(ability: Ability, service: string | undefined, key: string): Promise<Json | undefined> {
    const [, state] = this.#only(ability, service);
    const content = Object.hasOwn(state, key) ? state[key] : undefined;
    if (ability === 'objects' && isObject(content))
      throw new NotInRecord(`reads ${key}, which was recorded only by its hash`);
    return content;
  }

  /** Lays out the files that this check may read. One that was recorded by its hash, or a link, becomes a folder. */
  folder(check: Check, scope: Scope): string {
    const { dir, ignore, stateOf } = this.#recorded;
    const files = stateOf(workspaceName);
    if (!files) throw new NotInRecord("needs the trial's files, which were not recorded");
    const wanted =
      typeof check.file === 'string'
        ? posix.normalize(expand(check.file, scope)).replace(/\/$/, '')
        : undefined;
    if (wanted !== undefined) {
      const parents = wanted.split('/').map((_, at, parts) => parts.slice(0, at + 1).join('/'));
      if (leavesFolder(wanted) || parents.some(ignoredBy(ignore)))
        throw new NotInRecord(`reads ${wanted}, whose changes were not recorded`);
      const asksForContent = ['equals', 'contains', 'matches', 'schema', 'count', 'atLeast', 'atMost'].some(
        (key) => key in check,
      );
      const opaque = parents.find(
        (path) => isObject(files[path]) && (asksForContent || 'link' in files[path]),
      );
      if (opaque) throw new NotInRecord(`reads ${opaque}, whose content was not recorded`);
    }
    for (const [path, content] of Object.entries(files)) {
      const file = join(dir, path);
      if (leavesFolder(path) || (wanted && !`${path}/`.startsWith(`${wanted}/`)) || existsSync(file))
        continue;
      mkdirSync(typeof content === 'string' ? dirname(file) : file, { recursive: true });
      if (typeof content === 'string') writeFileSync(file, content);
    }
    return dir;
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.#databases.values()].map(async (database) => (await database).stop()));
  }

  #able(ability: Ability): string[] {
    return Object.entries(this.#recorded.abilities).flatMap(([name, able]) =>
      able.includes(ability) ? name : [],
    );
  }

  #only(ability: Ability, service: string | undefined): [string, State] {
    const names = this.#able(ability).filter((name) => name === (service ?? name));
    const [name, another] = names;
    if (another) throw new HarnessError(`say which service: ${listed(names, 'or')}`);
    if (!name)
      throw new NotInRecord(`needs a service${service ? ` "${service}"` : ''} that the run did not have`);
    const state = this.#recorded.stateOf(name);
    if (!state) throw new NotInRecord(`needs the state of "${name}", which was not recorded`);
    return [name, state];
  }
}

function leavesFolder(path: string): boolean {
  return /^\/|(^|[/\\])\.\.([/\\]|$)/.test(path);
}
