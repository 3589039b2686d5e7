// Holds the layering of src/: a folder imports only from those listed before it.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import { fileURLToPath } from 'node:url';

const layers = [
  'core',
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
  analysis: ['core'],
  present: ['core', 'analysis', 'engine'],
};

const source = fileURLToPath(new URL('../src', import.meta.url));
const folderOf = (file) => relative(source, file).split(sep)[0];
const placeOf = (file) => relative(process.cwd(), file);

function importsOf(file) {
  return [...readFileSync(file, 'utf8').matchAll(/\b(?:from|import)\s*\(?\s*'(\.[^']*)'/g)].map(
    ([, specifier]) => join(dirname(file), specifier),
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

const files = readdirSync(source, { recursive: true })
  .filter((name) => name.endsWith('.ts') && !/\.(test|fixture)\.ts$/.test(name))
  .map((name) => join(source, name));
const problems = files.flatMap(layerProblems);

console.log(problems.length > 0 ? problems.join('\n') : `Imports are in order in ${files.length} files.`);
process.exitCode = problems.length > 0 ? 1 : 0;
