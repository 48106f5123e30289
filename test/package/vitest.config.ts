import { defineConfig } from 'vitest/config';

// Apart from `npm test`, because it needs the npm registry and may compile SQLite.
export default defineConfig({
  test: { include: ['test/package/*.check.ts'], testTimeout: 300_000, hookTimeout: 1_800_000 },
});
