import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';
import { BaseSequencer } from 'vitest/node';
import { findPostgres } from './test/support/postgres.js';
import { isInstalled, V8_FLAGS } from './test/support/programs.js';

const ON_BOTH_STORES = ['test/{service,store}/**/*.test.ts', 'test/dropin/graph-route.test.ts'];
const ON_POSTGRES_ONLY = 'test/cluster/**/*.test.ts';

const sqlite = { name: 'sqlite', include: ['test/**/*.test.ts'], exclude: [ON_POSTGRES_ONLY] };
const postgres = {
  name: 'postgres',
  include: [...ON_BOTH_STORES, ON_POSTGRES_ONLY],
  globalSetup: 'test/support/postgres-setup.ts',
};
const projects = isInstalled(findPostgres(), 'PostgreSQL', 'postgresql') ? [sqlite, postgres] : [sqlite];

const BUILD = fileURLToPath(new URL('dist/src/', import.meta.url));

/** These mostly wait, for leases, brokers and browsers. Run together, or last, they would leave the cores idle. */
const WAITS = /\/test\/(brokers|cluster|dashboard)\//;

/** Spreads the files that wait evenly over the first half of each project's other files. */
class Spreading extends BaseSequencer {
  override async sort(files) {
    const sorted = await super.sort(files);
    const placeOf = (file) => {
      const waits = WAITS.test(file.moduleId);
      const alike = sorted.filter(
        ({ project, moduleId }) => project === file.project && WAITS.test(moduleId) === waits,
      );
      return alike.indexOf(file) / alike.length / (waits ? 2 : 1);
    };
    return sorted.toSorted((a, b) => a.project.name.localeCompare(b.project.name) || placeOf(a) - placeOf(b));
  }
}

export default defineConfig({
  // Tests name the source, and get its build, as the threads do. Node runs that faster than vitest runs the source.
  resolve: { alias: [{ find: /^(\.\.\/)+src\/(?!dashboard)/, replacement: BUILD }] },
  test: {
    server: { deps: { external: [/\/dist\/src\//] } },
    projects: projects.map((test) => ({ extends: true, test })),
    // More than the cores of a small machine, since many tests wait for leases, brokers and browsers.
    maxWorkers: 4,
    sequence: { sequencer: Spreading },
    execArgv: V8_FLAGS,
    // Loading the source anew would cost most of a second a file. So a test restores whatever it stubs or fakes.
    isolate: false,
    // Generous, because these only end a hung test: no test asserts on speed.
    testTimeout: 60_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 20_000, interval: 50 } },
  },
});
