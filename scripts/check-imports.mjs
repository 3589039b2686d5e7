// Holds the layering: each folder of src/ may import only the folders listed for it here.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import { fileURLToPath } from 'node:url';

const readers = ['measure', 'audits', 'gate', 'causes'];
const kinds = ['gateway', 'services', 'agents', 'users', 'checks'];
const engine = [
  'core',
  'files',
  'stress',
  'sandbox',
  'store',
  'spec',
  'plan',
  'trial',
  'importers',
  ...readers,
  ...kinds,
];

const allowed = {
  core: [],
  files: ['core'],
  stress: ['core'],
  protocols: ['core'],
  sandbox: ['core'],
  store: ['core', 'sandbox'],
  measure: ['core'],
  audits: ['core', 'measure', 'causes'],
  gate: ['core', 'measure', 'audits'],
  causes: ['core', 'measure'],
  gateway: ['core', 'stress', 'protocols', 'sandbox'],
  services: ['core', 'files', 'protocols', 'sandbox'],
  agents: ['core', 'protocols', 'sandbox', 'gateway'],
  users: ['core', 'stress', 'protocols'],
  checks: ['core', 'sandbox'],
  importers: ['core', 'files', 'protocols', 'store', 'causes', 'measure'],
  spec: ['core', 'files', 'stress', 'sandbox', ...readers, ...kinds],
  plan: ['core', 'stress', 'services', 'users', 'spec', ...readers],
  trial: ['core', 'causes', 'stress', 'sandbox', 'spec', 'plan', ...kinds],
  run: engine,
  report: ['core', 'plan', ...readers],
  diagnose: [...engine, 'run', 'report'],
  production: [...engine, 'run', 'report', 'diagnose'],
  viewer: [...engine, 'run', 'report', 'diagnose', 'production'],
  'index.ts': [...engine, 'run', 'report', 'diagnose', 'production', 'viewer'],
  cli: ['core', 'run', 'report', 'diagnose', 'production', 'viewer', 'index.ts'],
};

const source = fileURLToPath(new URL('../src', import.meta.url));
const folderOf = (file) => relative(source, file).split(sep)[0];

function problemsIn(file) {
  const from = folderOf(file);
  const place = relative(process.cwd(), file);
  if (!allowed[from]) return [`${place}: "${from}" is not listed in scripts/check-imports.mjs`];
  return [...readFileSync(file, 'utf8').matchAll(/\b(?:from|import)\s*\(?\s*'(\.[^']*)'/g)]
    .map(([, specifier]) => folderOf(join(dirname(file), specifier)))
    .filter((to) => to !== from && !allowed[from].includes(to))
    .map((to) => `${place}: ${from} may not import ${to}`);
}

const files = readdirSync(source, { recursive: true })
  .filter((name) => name.endsWith('.ts') && !/\.(test|fixture)\.ts$/.test(name))
  .map((name) => join(source, name));
const problems = files.flatMap(problemsIn);

console.log(problems.length > 0 ? problems.join('\n') : `Imports are in order in ${files.length} files.`);
process.exitCode = problems.length > 0 ? 1 : 0;
