import { execFile } from 'node:child_process';
import { hash } from 'node:crypto';
import { existsSync, fstatSync, lstatSync, readdirSync, readFileSync, type Stats } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { promisify } from 'node:util';
import { parseOwnJson } from '../../core/json.ts';
import { isBroad, isWithin, orNothing, realPath } from '../../core/paths.ts';
import type { Run } from '../../core/run.ts';
import { hasWithheldName } from '../../env/services/workspace/checkout.ts';
import { workspaceSources } from '../../env/services/workspace/options.ts';
import { type Invocation, readInvocations } from '../../record/invocations.ts';
import { projectFile, writeWhole } from '../../record/layout.ts';
import { targetAt } from '../../spec/code.ts';
import type { LoadedSpec } from '../../spec/spec.ts';

// An agent may read any file beside it, such as a prompt, and no spec names those. So a run keeps a list of them and of
// its workspaces, by which a later command can tell whether it is still looking at the same agent.

/** Once the limit on hashing is reached, a file has no hash and is compared by its size and time. */
type FileState = [size: number, modifiedMs: number, hash?: string];

export interface ProjectFiles {
  /** By path from the spec's folder. */
  files: Record<string, FileState>;
  /** How many levels of folders beside the agent are listed. Null for all of them. */
  depth: number | null;
  /** The files that the run's own output was sent to. */
  outputs: string[];
  /** The commit of each workspace that comes from a repository. */
  commits: Record<string, string>;
}

// These keep the start of a run quick beside a large repository. Workspaces are listed whole, since each trial copies one.
const mostListed = 20_000;
const mostHashed = 2000;
const mostHashedBytes = 32 * 2 ** 20;
const largestReadBytes = 8 * 2 ** 20;

/** How long the processes of a run that was killed may go on writing. */
const lingerMs = 5000;

const ignoredName =
  /^(\.(git|hg|svn|cache|tox|idea|vscode|DS_Store|coverage|\w+_cache)|node_modules|__pycache__)$|\.(pyc|swp|tsbuildinfo)$|~$/;
/** What Seatrial writes beside a spec. Any of it that affects a trial is already part of the loaded spec. */
const ownName = /\.(regressions|calibration\.json|paraphrases\.yaml)$/;
const logName = /\.(log|out|err|pid)$|\.log\.\d+$/;
const authoredName = /\.(md|txt|prompt|j2|jinja2?|hbs|ya?ml|toml|[cm]?[jt]sx?|py|rb|sh)$/i;

export async function listProject(loaded: LoadedSpec): Promise<ProjectFiles> {
  const { found, depth, outputs } = filesOf(loaded, null);
  const left = { files: mostHashed, bytes: mostHashedBytes };
  const files = [...found].map(([name, { path, stats, inWorkspace }]): [string, FileState] => {
    const { size, mtimeMs } = stats;
    const isHashed = size <= largestReadBytes && (inWorkspace || (left.files-- > 0 && size <= left.bytes));
    if (isHashed && !inWorkspace) left.bytes -= size;
    const digest = isHashed ? hashOfStart(path, size) : undefined;
    return [name, digest ? [size, mtimeMs, digest] : [size, mtimeMs]];
  });
  return { files: Object.fromEntries(files), depth, outputs, commits: await commitsOf(loaded) };
}

const promptName = /prompt[^.]*\.(md|txt|ya?ml|toml|json)$|\.(prompt|j2|jinja2?|hbs)$/i;

/** A hash of each file that goes by a prompt's name. Any other file may well be on only one of a queue's machines. */
export function promptFiles(loaded: LoadedSpec): Record<string, string> {
  const prompts = [...filesOf(loaded, null).found].filter(([name]) => promptName.test(name));
  return Object.fromEntries(
    prompts.map(([name, { path, stats }]) => [name, hashOfStart(path, stats.size) ?? '']),
  );
}

export function saveProject(dir: string, project: ProjectFiles): void {
  writeWhole(projectFile(dir), `${JSON.stringify(project)}\n`);
}

/**
 * The files and workspaces that differ from when the run began, other than by the run's own doing. With `editsOnly`,
 * files beside the agent may have come and gone, as they do between two jobs that check out one commit.
 */
export async function changedFiles(
  run: Run,
  loaded: LoadedSpec,
  { editsOnly = false } = {},
): Promise<string[]> {
  const { location, header } = run;
  const stored = orNothing(() => parseOwnJson(readFileSync(projectFile(location), 'utf8')));
  if (!stored) return [];
  const then = stored as unknown as ProjectFiles;
  const { found, outputs, workspaces } = filesOf(loaded, then.depth ?? Number.POSITIVE_INFINITY);
  const before = new Map(Object.entries(then.files));
  const invocations = readInvocations(location);
  const confined = header.source.type === 'spec' && header.source.confined === true;
  // Specs are compared by their keys elsewhere, because some keys are allowed to change.
  const specs = [
    loaded.file,
    header.source.type === 'spec' && header.source.file && join(location, header.source.file),
  ];
  const exempt = new Set([
    ...then.outputs,
    ...outputs,
    ...specs.flatMap((file) => (file ? relative(loaded.dir, file) : [])),
  ]);

  const changed = [...new Set([...before.keys(), ...found.keys()])].filter((name) => {
    const [old, now] = [before.get(name), found.get(name)];
    const path = resolve(loaded.dir, name);
    if (exempt.has(name) || isWithin(path, resolve(location))) return false;
    if (editsOnly && !(old && now) && !workspaces.some((dir) => isWithin(path, dir))) return false;
    if (!now) return true;
    // A shell makes an empty file before the command that is to fill it starts.
    if (!old && now.stats.size === 0 && !now.inWorkspace) return false;
    if (old && isUnchanged(old, now, editsOnly)) return false;
    const couldBeLog = !now.inWorkspace || isWithin(loaded.dir, now.root);
    return !(couldBeLog && (wasWrittenBy(invocations, confined, old, now) || isReportOf(run, now)));
  });
  const commits = await commitsOf(loaded);
  const moved = Object.keys(commits).filter(
    (name) => (then.commits[name] ?? commits[name]) !== commits[name],
  );
  return [...changed, ...moved];
}

interface Found {
  path: string;
  stats: Stats;
  /** The folder under which it was found. */
  root: string;
  inWorkspace: boolean;
}

/** With no `levels`, it goes as deep beside the agent as `mostListed` allows, and gives that depth. */
function filesOf(
  { spec, dir, code }: LoadedSpec,
  levels: number | null,
): { found: Map<string, Found>; depth: number | null; outputs: string[]; workspaces: string[] } {
  const found = new Map<string, Found>();
  const outputs: string[] = [];
  const seen = new Set<string>();
  const identity = ({ dev, ino }: Stats): string => `${dev} ${ino}`;
  const streams = [1, 2].map((descriptor) => identity(fstatSync(descriptor)));

  /** Lists one folder, and gives those inside it. No folder is listed twice. */
  function list({ path: folder, stats: own, root, inWorkspace }: Found): Found[] {
    if (seen.has(identity(own))) return [];
    seen.add(identity(own));
    const names = orNothing(() => readdirSync(folder).sort()) ?? [];
    if (folder !== root && holdsNoSource(names)) return [];
    return names.flatMap((name) => {
      if (
        ignoredName.test(name) ||
        ownName.test(name) ||
        hasWithheldName(name) ||
        (!inWorkspace && logName.test(name))
      )
        return [];
      const path = join(folder, name);
      const stats = targetAt(path) as Stats | undefined;
      if (stats?.isDirectory())
        return leadsAway(path, root, inWorkspace) ? [] : { path, stats, root, inWorkspace };
      if (stats?.isFile() && streams.includes(identity(stats))) outputs.push(relative(dir, path));
      else if (stats?.isFile()) found.set(relative(dir, path), { path, stats, root, inWorkspace });
      return [];
    });
  }
  const starts = (roots: string[], inWorkspace: boolean): Found[] =>
    roots.flatMap((root) => {
      const stats = targetAt(root) as Stats | undefined;
      return stats ? { path: root, stats, root, inWorkspace } : [];
    });

  const workspaces = workspaceSources(spec.workspace, spec.tasks, dir).flatMap((each) => each.dir ?? []);
  for (let level = starts(workspaces, true); level.length > 0; ) level = level.flatMap(list);

  // An agent that is only an address has no files here.
  const isLocal = Object.values(spec.agents).some((agent) => !('url' in agent));
  const beside = [dir, ...Object.keys(code).map((file) => dirname(resolve(dir, file)))].filter(
    (folder) => isLocal && (folder === dir || !isWithin(folder, dir)),
  );
  const limit = found.size + seen.size + mostListed;
  let [level, depth] = [starts(beside, false), 0];
  for (
    ;
    level.length > 0 && (levels === null ? found.size + seen.size + level.length < limit : depth < levels);
    depth++
  )
    level = level.flatMap(list);
  return { found, depth: level.length > 0 ? depth : null, outputs, workspaces };
}

/**
 * Whether a folder is a link that must not be followed, since the listing could take in the whole machine. A workspace's
 * links are copied as links. Beside the agent, a link to a library is followed, but not one to `/tmp` or to a folder above.
 */
function leadsAway(folder: string, root: string, inWorkspace: boolean): boolean {
  if (!orNothing(() => lstatSync(folder))?.isSymbolicLink()) return false;
  const target = realPath(folder) ?? '/';
  return inWorkspace || isBroad(target) || isWithin(realPath(root) ?? root, target);
}

/** A run's folder, a Python environment, or a folder tagged as a cache (bford.info/cachedir). */
function holdsNoSource(names: readonly string[]): boolean {
  return ['trials.jsonl', 'pyvenv.cfg', 'conda-meta', 'CACHEDIR.TAG'].some((name) => names.includes(name));
}

/** A fresh checkout gives every file a new time, so with `bySize` a file that has no hash is known by its size alone. */
function isUnchanged(
  [size, modifiedMs, digest]: FileState,
  { path, stats }: Found,
  bySize: boolean,
): boolean {
  if (size !== stats.size) return false;
  return digest ? hashOfStart(path, size) === digest : bySize || modifiedMs === stats.mtimeMs;
}

/**
 * A file that was last written while the run was at work is treated as one of its logs. A sandboxed agent cannot write
 * beside itself, so there a prompt or a program that was rewritten is treated as the user's edit.
 */
function wasWrittenBy(
  invocations: readonly Invocation[],
  confined: boolean,
  old: FileState | undefined,
  { path, stats }: Found,
): boolean {
  const at = Math.floor(stats.mtimeMs);
  const during = invocations.find(({ from, to, ended }) => at >= from && at <= to + (ended ? 0 : lingerMs));
  if (!during) return false;
  const onlyGrew =
    !old || (stats.size > old[0] && (old[2] === undefined || hashOfStart(path, old[0]) === old[2]));
  return onlyGrew || (at <= during.to && !(confined && authoredName.test(path)));
}

/** Output of Seatrial's that was saved to a file names the run, one of its trials, or the command that finishes it. */
function isReportOf({ header, trials, location }: Run, { path, stats }: Found): boolean {
  const text =
    stats.size <= 8 * largestReadBytes ? (orNothing(() => readFileSync(path, 'latin1')) ?? '') : '';
  if (text.includes(header.id)) return true;
  const resumed = [...text.matchAll(/--resume\s+['"]?([^\s'"`]+)/g)];
  if (resumed.some(([, folder = '']) => basename(folder) === basename(location))) return true;
  const words = new Set(text.match(/\b[\da-f]{12}\b/g));
  return trials.some(({ id }) => words.has(id));
}

function hashOfStart(path: string, bytes: number): string | undefined {
  return orNothing(() => hash('sha256', readFileSync(path).subarray(0, bytes)).slice(0, 16));
}

/** A repository that cannot be asked is left out: set-up reports what is wrong with it. */
async function commitsOf({ spec, dir }: LoadedSpec): Promise<Record<string, string>> {
  const commits: Record<string, string> = {};
  for (const { git, ref = 'HEAD' } of workspaceSources(spec.workspace, spec.tasks, dir)) {
    if (git === undefined || /^[\da-f]{40,}$/.test(ref)) continue;
    const local = resolve(dir, git);
    const args = existsSync(local)
      ? ['-C', local, 'rev-parse', '--verify', '--end-of-options', `${ref}^{commit}`]
      : ['ls-remote', '--end-of-options', git, ref];
    const env = { ...process.env, GIT_TERMINAL_PROMPT: '0' };
    const asked = await promisify(execFile)('git', args, { env, timeout: 30_000 }).catch(() => undefined);
    const [commit] = /^[\da-f]+/.exec(asked?.stdout ?? '') ?? [];
    // An address may hold a password.
    if (commit)
      commits[
        `${ref} of the workspace ${basename(git)} (${hash('sha256', relative(dir, local)).slice(0, 6)})`
      ] = commit;
  }
  return commits;
}
