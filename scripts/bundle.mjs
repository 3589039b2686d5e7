// Joins the compiled modules in build/ into a few files in dist/, with the libraries that every command loads. Node
// takes longer to find and link hundreds of small modules than to run a short command.
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { dirname, join, posix, relative, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'rolldown';

const root = fileURLToPath(new URL('..', import.meta.url));
const compiled = join(root, 'build');
const dist = join(root, 'dist');
const tau2Bridge = 'env/services/tau2/bridge.py';
const nameOf = (file) => relative(compiled, file).split(sep).join('/');

export async function bundle() {
  const { dependencies } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  // Users install these two for the published types and for suite/, and every command loads them.
  const { zod: _, 'fastest-levenshtein': __, ...installed } = dependencies;
  const scripts = scriptsStarted();
  dropPrivateTypes();
  const { output } = await build({
    input: Object.fromEntries(
      ['index.js', 'cli/main.js', ...scripts.filter((name) => name.endsWith('.js'))].map((name) => [
        name.replace(/\.js$/, ''),
        join(compiled, name),
      ]),
    ),
    platform: 'node',
    external: (id) => isBuiltin(id) || /^(@[^/]+\/)?[^/]+/.exec(id)?.[0] in installed,
    // The other entry of some packages loads its parts in a way that no bundler can follow.
    resolve: { mainFields: ['module', 'main'] },
    plugins: [keepOwnUrls],
    logLevel: 'silent',
    output: { dir: dist, chunkFileNames: 'parts/[name]-[hash].js', comments: false },
  });
  for (const name of scripts.filter((script) => script.endsWith('.cjs')))
    writeFileSync(join(dist, name), readFileSync(join(compiled, name)));
  await bundleHooks();
  await bundleGuest();
  cpSync(join(root, 'src', tau2Bridge), join(dist, tau2Bridge));
  writeFileSync(join(dist, 'THIRD-PARTY.txt'), noticesFor(output.flatMap(({ moduleIds = [] }) => moduleIds)));
}

/** What is loaded into the agent's own process. Node's `--require` takes CommonJS, and one file loads soonest. */
async function bundleHooks() {
  await build({
    input: join(compiled, 'hooks/node/preload.js'),
    platform: 'node',
    logLevel: 'silent',
    output: { file: join(dist, 'hooks/node/preload.cjs'), format: 'cjs', comments: false },
  });
  cpSync(join(root, 'src/hooks/python'), join(dist, 'hooks/python'), {
    recursive: true,
    filter: (path) => !path.endsWith('__pycache__'),
  });
}

/** What runs inside every container, as one file that needs no package. */
async function bundleGuest() {
  await build({
    input: join(compiled, 'env/containers/guest/main.js'),
    platform: 'node',
    logLevel: 'silent',
    output: { file: join(dist, 'env/containers/guest.cjs'), format: 'cjs', comments: false },
  });
}

/** Keeps only the declarations that the package's exports lead to. Each small file takes a block of users' disks. */
function dropPrivateTypes() {
  const reached = new Set([join(dist, 'index.d.ts')]);
  for (const file of reached)
    for (const [, path] of readFileSync(file, 'utf8').matchAll(
      /(?:from |import\(?\s*)['"](\.[^'"]*)\.[jt]s['"]/g,
    ))
      reached.add(join(dirname(file), `${path}.d.ts`));
  for (const file of readdirSync(dist, { recursive: true }).map((name) => join(dist, name)))
    if (file.endsWith('.d.ts') && !reached.has(file)) rmSync(file);
}

/** Those that a module names by `new URL('./name.js', import.meta.url)`, to run as a process of their own. */
function scriptsStarted() {
  const modules = readdirSync(compiled, { recursive: true }).map((name) => join(compiled, name));
  return modules
    .filter((file) => file.endsWith('.js'))
    .flatMap((file) =>
      [...readFileSync(file, 'utf8').matchAll(/new URL\('(\.[^']*\.c?js)', import\.meta\.url\)/g)].map(
        ([, path]) => join(dirname(file), path),
      ),
    )
    .filter((file) => modules.includes(file))
    .map(nameOf);
}

/** Makes `import.meta.url` what it would be if the module stood alone in dist/, whichever file it ends up in. */
const keepOwnUrls = {
  name: 'keep-own-urls',
  transform: {
    filter: { code: 'import.meta.url' },
    handler: (code, id) => code.replaceAll('import.meta.url', `OWN_URL(${JSON.stringify(nameOf(id))})`),
  },
  renderChunk: (code, { fileName }) =>
    code.replace(/OWN_URL\("([^"]*)"\)/g, (_, name) => {
      const path = posix.relative(posix.dirname(fileName), name);
      return `new URL(${JSON.stringify(`./${path}`)}, import.meta.url).href`;
    }),
};

/** The licences of the packages that were taken into the bundle. */
function noticesFor(moduleIds) {
  const folders = new Set(
    moduleIds.flatMap((id) => /^.*node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/.exec(id)?.[0] ?? []),
  );
  const files = [...folders].sort().flatMap((folder) => {
    const names = readdirSync(folder).filter((name) => /^(notice|licen[cs]e)/i.test(name));
    if (names.length === 0) throw new Error(`${folder} has no licence to pass on. Make it a dependency.`);
    return names.map((name) => join(folder, name));
  });
  const texts = new Set(files.map((file) => readFileSync(file, 'utf8')));
  const names = [...folders].sort().map((folder) => folder.replace(/^.*node_modules./, ''));
  return [`The files here include code from:\n\n${names.join('\n')}\n`, ...texts].join('\n----\n\n');
}
