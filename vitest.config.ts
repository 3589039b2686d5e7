import { defineConfig } from 'vitest/config';
import { nameSkips } from './test/skips.ts';

// Tests beside the source that need the build, or that take seconds.
const long = 'src/**/*.long.test.ts';

export default defineConfig({
  test: {
    reporters: ['default', nameSkips],
    setupFiles: ['test/setup.ts'],
    globalSetup: ['test/temp-folder.ts'],
    // Node loads the built package far sooner than Vite would transform it.
    server: { deps: { external: [/\/dist\//] } },
    // A guard against hangs, not a measure of speed: end-to-end tests start many real processes.
    testTimeout: 180_000,
    hookTimeout: 180_000,
    maxWorkers: '100%',
    projects: [
      // These files share their workers' modules, since loading them anew would take most of their time.
      {
        extends: true,
        test: { name: 'unit', include: ['src/**/*.test.ts'], exclude: [long], isolate: false },
      },
      { extends: true, test: { name: 'whole', include: ['test/**/*.test.ts', long] } },
    ],
  },
});
