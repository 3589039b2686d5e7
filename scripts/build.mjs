// Compiles src/ to dist/, and writes the spec's JSON Schema beside it.
import { execFileSync } from 'node:child_process';
import { chmodSync, rmSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const at = (path) => new URL(`../${path}`, import.meta.url);

rmSync(at('dist'), { recursive: true, force: true });
try {
  execFileSync(process.execPath, [fileURLToPath(at('node_modules/typescript/bin/tsc'))], {
    cwd: at(''),
    stdio: 'inherit',
  });
} catch {
  process.exit(1);
}
chmodSync(at('dist/cli/main.js'), 0o755);

const { specJsonSchema } = await import(at('dist/index.js'));
writeFileSync(at('dist/schema.json'), `${JSON.stringify(specJsonSchema(), null, 2)}\n`);
