// Holds the layering of src/: a folder imports only from those listed before it, and no files import each
// other in a circle. The viewer imports no renderer. Scripts that import from build/ name files that exist.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import { fileURLToPath } from 'node:url';

const layers = [
  'core',
  'hooks',
  'files',
  'record',
  'gateway',
  'env',
  'agents',
  'grade',
  'analysis',
  'spec',
  'ingest',
  'engine',
  'present',
  'commands',
  'index.ts',
  'cli',
];

/** Figures and verdicts come from the record alone, so these see nothing that runs a trial. */
const only = {
  hooks: ['core'],
  analysis: ['core'],
  present: ['core', 'analysis', 'engine'],
};

/** What each subfolder of present/ may import from the others. A name that ends in `.ts` is a file with its own list. */
const inPresent = {
  data: [],
  document: ['data'],
  view: ['data', 'document'],
  terminal: ['data', 'document'],
  formats: ['data', 'document'],
  // The HTML file holds the viewer, and prints a probe as preformatted text.
  'formats/html.ts': ['data', 'document', 'view', 'terminal'],
};

const source = fileURLToPath(new URL('../src', import.meta.url));
const ui = fileURLToPath(new URL('../ui', import.meta.url));
const present = join(source, 'present');
const folderOf = (file) => relative(source, file).split(sep)[0];
const subfolderOf = (file) => relative(present, file).split(sep)[0];
const placeOf = (file) => relative(process.cwd(), file);

function filesIn(folder) {
  return readdirSync(folder, { recursive: true })
    .filter((name) => /\.tsx?$/.test(name) && !/\.(test|fixture)\.ts$/.test(name))
    .map((name) => join(folder, name));
}

function importsOf(file, text = readFileSync(file, 'utf8')) {
  return [...text.matchAll(/\b(?:from|import)\s*\(?\s*'(\.[^']*)'/g)].map(([, specifier]) =>
    join(dirname(file), specifier),
  );
}

function layerProblems(file) {
  const from = folderOf(file);
  if (!layers.includes(from))
    return [`${placeOf(file)}: "${from}" is not listed in scripts/check-imports.mjs`];
  const allowed = [from, ...(only[from] ?? layers.slice(0, layers.indexOf(from)))];
  return importsOf(file)
    .map(folderOf)
    .filter((to) => !allowed.includes(to))
    .map((to) => `${placeOf(file)}: ${from} may not import ${to}`);
}

function presentProblems(file) {
  const from = subfolderOf(file);
  const allowed = inPresent[relative(present, file).replaceAll(sep, '/')] ?? inPresent[from];
  if (!allowed) return [`${placeOf(file)}: "present/${from}" is not listed in scripts/check-imports.mjs`];
  return importsOf(file)
    .filter((target) => folderOf(target) === 'present')
    .map(subfolderOf)
    .filter((to) => to !== from && !allowed.includes(to))
    .map((to) => `${placeOf(file)}: present/${from} may not import present/${to}`);
}

/** The viewer draws for itself, so neither it nor any code that it loads may import a renderer. */
function viewerProblems() {
  const isRenderer = (file) => ['terminal', 'formats'].includes(subfolderOf(file));
  const loaded = new Set([...filesIn(ui), ...filesIn(join(present, 'view'))]);
  for (const file of loaded) {
    const withoutTypes = readFileSync(file, 'utf8').replace(/^(import|export) type [^;]*;/gm, '');
    for (const target of importsOf(file, withoutTypes)) if (!isRenderer(target)) loaded.add(target);
  }
  return [...loaded].flatMap((file) =>
    importsOf(file)
      .filter(isRenderer)
      .map(
        (target) => `${placeOf(file)}: the viewer loads this file, so it may not import ${placeOf(target)}`,
      ),
  );
}

/** Type imports count too, since a reader has to follow them. */
function cycleProblems(files) {
  const [cleared, found] = [new Set(), []];
  function visit(file, path) {
    if (path.includes(file))
      found.push(`these import each other: ${path.slice(path.indexOf(file)).map(placeOf).join(', ')}`);
    else if (!cleared.has(file)) {
      for (const target of new Set(importsOf(file))) visit(target, [...path, file]);
      cleared.add(file);
    }
  }
  for (const file of files) visit(file, []);
  return found;
}

/** No test runs most benchmarks, so nothing else would notice that a file of theirs has moved. */
function benchProblems() {
  const [bench, build] = [join(source, '../bench'), join(source, '../build')];
  return readdirSync(bench, { recursive: true })
    .filter((name) => name.endsWith('.mjs') && !name.includes('node_modules'))
    .flatMap((name) =>
      importsOf(join(bench, name))
        .filter((target) => target.startsWith(build + sep))
        .map((target) => join(source, relative(build, target)).replace(/\.js$/, '.ts'))
        .filter((target) => !existsSync(target))
        .map((target) => `${placeOf(join(bench, name))}: there is no ${placeOf(target)}`),
    );
}

const files = filesIn(source);
const problems = [
  ...files.flatMap(layerProblems),
  ...filesIn(present).flatMap(presentProblems),
  ...viewerProblems(),
  ...cycleProblems(files),
  ...benchProblems(),
];

console.log(problems.length > 0 ? problems.join('\n') : `Imports are in order in ${files.length} files.`);
process.exitCode = problems.length > 0 ? 1 : 0;
