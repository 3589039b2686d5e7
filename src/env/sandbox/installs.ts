import { closeSync, openSync, readSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { entryAt, isBroad, namesIn, orNothing, realPath, upFrom } from '../../core/paths.ts';

// Where programs keep their parts. Paths here are real ones.

/** What marks the top of an installation. */
const installMarks = [
  ['pyvenv.cfg'],
  ['conda-meta'],
  ['bin/node', 'lib/node_modules'],
  ['bin/node', 'include/node'],
  ['bin/python3', 'lib'],
  ['bin/ruby', 'lib/ruby'],
  ['bin/java', 'release'],
  ['bin/go', 'pkg/tool'],
  ['bin/rustc', 'lib/rustlib'],
  // pyenv and rbenv; asdf and mise; Homebrew
  ['shims', 'versions'],
  ['shims', 'installs'],
  ['bin/brew', 'Cellar'],
];

const projectMarks = [
  'package.json',
  'pyproject.toml',
  'requirements.txt',
  'go.mod',
  'Cargo.toml',
  'Gemfile',
];

/** What Node and uv look for in the folders above a program. */
const lookedUp = [
  'node_modules',
  'package.json',
  'tsconfig.json',
  '.venv',
  'pyproject.toml',
  'uv.lock',
  '.python-version',
];

/** The installations that a path is part of: a conda environment lies within conda's own, for one. */
export function installsHolding(path: string): string[] {
  return narrowFolders(path).filter(
    (folder) =>
      basename(folder) === 'node_modules' ||
      installMarks.some((marks) => marks.every((mark) => entryAt(join(folder, mark)))),
  );
}

/** A script needs the files beside it: its project, or else its folder. */
export function projectOf(script: string): string | undefined {
  const folders = narrowFolders(dirname(script));
  return folders.find((folder) => projectMarks.some((mark) => entryAt(join(folder, mark)))) ?? folders[0];
}

export function lookedUpFrom(folder: string): string[] {
  return upFrom(folder).flatMap((above) => lookedUp.map((name) => join(above, name)).filter(entryAt));
}

/** Packages that are links, as workspaces and `npm link` make. */
export function linkedPackages(nodeModules: string): string[] {
  const inside = (folder: string): string[] => namesIn(folder).map((name) => join(folder, name));
  return inside(nodeModules)
    .flatMap((path) => (basename(path).startsWith('@') ? inside(path) : [path]))
    .filter((path) => entryAt(path)?.isSymbolicLink() && !realPath(path)?.startsWith(`${nodeModules}/`));
}

/** The words of a file's `#!` line. */
export function shebangOf(file: string): string[] {
  const start = orNothing(() => {
    const descriptor = openSync(file, 'r');
    try {
      const buffer = Buffer.alloc(256);
      return buffer.toString('utf8', 0, readSync(descriptor, buffer));
    } finally {
      closeSync(descriptor);
    }
  });
  return (
    /^#!(.*)/
      .exec(start ?? '')?.[1]
      ?.trim()
      .split(/\s+/) ?? []
  );
}

export function isScript(file: string): boolean {
  return /\.([cm]?[jt]sx?|py|rb|sh|bash|pl|php|go|java|jar|lua)$/i.test(file) || shebangOf(file).length > 0;
}

function narrowFolders(path: string): string[] {
  return upFrom(path).filter((folder) => !isBroad(folder));
}
