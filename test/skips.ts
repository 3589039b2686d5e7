/** A reporter that names each skipped test, whose title says what it needs. Vitest's own only counts them. */
export const nameSkips = {
  onTestRunEnd(modules) {
    for (const module of modules) {
      for (const test of module.children.allTests('skipped')) console.log(`Skipped: ${test.fullName}`);
    }
  },
};
