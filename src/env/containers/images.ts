import { constants, readFileSync } from 'node:fs';
import { cp, mkdtemp, rm } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { digest } from '../../core/digest.ts';
import { HarnessError, messageOf } from '../../core/errors.ts';
import { entryAt, isWithin, orNothing, realPath } from '../../core/paths.ts';
import { survey } from '../sandbox/folder-copy.ts';
import type { Engine } from './engine.ts';

export interface Image {
  /** Trials use this, so a tag that moves during a run changes nothing. */
  id: string;
  env: Record<string, string>;
  user: string;
  workdir: string;
  command: string[];
  /** The TCP ports that it declares. */
  ports: number[];
}

/** Paths are absolute. `hidden` are files that must not get into an image that an agent sees. */
export type ImageSource =
  { image: string } | { dockerfile: string; context?: string; hidden?: readonly string[] };

interface Inspected {
  Id: string;
  Config?: {
    Env?: string[] | null;
    Cmd?: string[] | null;
    User?: string;
    WorkingDir?: string;
    ExposedPorts?: object | null;
  } | null;
}

/** Finds or builds each image once for a run. It pulls none: what is downloaded is up to the user. */
export class Images {
  readonly #engine: Engine;
  readonly #scratch: string;
  readonly #known = new Map<string, Promise<Image>>();

  constructor(engine: Engine, scratch: string) {
    this.#engine = engine;
    this.#scratch = scratch;
  }

  get(source: ImageSource): Promise<Image> {
    const key = JSON.stringify('image' in source ? source : [source.dockerfile, source.context]);
    const image =
      this.#known.get(key) ?? ('image' in source ? this.#inspect(source.image) : this.#build(source));
    this.#known.set(key, image);
    return image;
  }

  async #inspect(name: string): Promise<Image> {
    const engine = this.#engine;
    const text = await engine.run(['image', 'inspect', '--', name]).catch((error: unknown) => {
      throw new HarnessError(
        /no such image|not known|not found/i.test(messageOf(error))
          ? `${engine.name} has no image "${name}". Get it with "${engine.name} pull ${name}", or build it.`
          : `${engine.name} cannot read the image "${name}": ${messageOf(error)}`,
      );
    });
    const [{ Id, Config }] = JSON.parse(text) as [Inspected];
    return {
      id: Id,
      env: variablesIn(Config?.Env ?? []),
      user: Config?.User ?? '',
      workdir: Config?.WorkingDir ?? '',
      command: Config?.Cmd ?? [],
      ports: Object.keys(Config?.ExposedPorts ?? {}).flatMap((port) =>
        port.endsWith('/udp') ? [] : Number.parseInt(port, 10),
      ),
    };
  }

  /** The image is kept under a name made from the Dockerfile's path, so that the next run finds its layers. */
  async #build({ dockerfile, context, hidden }: Exclude<ImageSource, { image: string }>): Promise<Image> {
    const given = realPath(dockerfile);
    const file = given && entryAt(given)?.isDirectory() ? realPath(join(given, 'Dockerfile')) : given;
    if (!file)
      throw new HarnessError(`there is no Dockerfile at ${dockerfile}. Paths start from the spec's folder.`);
    const folder = context ? realPath(context) : dirname(file);
    if (!folder)
      throw new HarnessError(
        `there is no folder ${context} to build in. Paths start from the spec's folder.`,
      );
    const tag = `localhost/seatrial-build:${digest([file, folder].join('\n'))}`;
    const copy = hidden && (await this.#without(hidden, folder));
    try {
      await this.#engine.run([
        'build',
        '--quiet',
        '--force-rm',
        '--tag',
        tag,
        '--file',
        file,
        copy ?? folder,
      ]);
    } catch (error) {
      throw new HarnessError(
        `${file} did not build. Try "${this.#engine.name} build -f ${file} ${folder}".\n${messageOf(error)}`,
      );
    } finally {
      if (copy) await rm(copy, { recursive: true, force: true });
    }
    return this.#inspect(tag);
  }

  /** `COPY . .` must not hand the agent the spec and its answers. Undefined if the folder has nothing to hide. */
  async #without(hidden: readonly string[], folder: string): Promise<string | undefined> {
    const secrets = hidden.map((path) => realPath(path) ?? path).filter((path) => isWithin(path, folder));
    if (secrets.length === 0) return undefined;
    const left = new Set(survey(folder, secrets).withheld);
    // The engine reads this file too. Its plain names only spare us from copying a large folder.
    const rules = orNothing(() => readFileSync(join(folder, '.dockerignore'), 'utf8')) ?? '';
    const unwanted = /^\s*!/m.test(rules) ? [] : rules.split(/\/?\s*\n/);
    const copy = await mkdtemp(join(this.#scratch, 'context-'));
    await cp(folder, copy, {
      recursive: true,
      verbatimSymlinks: true,
      mode: constants.COPYFILE_FICLONE,
      filter: (path) =>
        path === folder ||
        !(left.has(path) || (entryAt(path)?.isDirectory() && unwanted.includes(relative(folder, path)))),
    });
    return copy;
  }
}

/** From an engine's list of `NAME=value`. */
export function variablesIn(list: readonly string[]): Record<string, string> {
  return Object.fromEntries(list.map((pair) => [pair.split('=', 1)[0], pair.slice(pair.indexOf('=') + 1)]));
}
