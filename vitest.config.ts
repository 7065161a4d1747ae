import { defineConfig } from 'vitest/config';

// Everything but the unit tests runs one file at a time: followers spin, and would starve each other.
const serial = { fileParallelism: false, testTimeout: 60_000, hookTimeout: 120_000 };

export default defineConfig({
  test: {
    projects: [
      { test: { name: 'unit', include: ['test/unit/**/*.test.ts'], testTimeout: 30_000 } },
      { test: { name: 'integration', include: ['test/integration/**/*.test.ts'], ...serial } },
      { test: { name: 'ui', include: ['test/ui/**/*.test.ts'], ...serial } },
      'test/lab/vitest.config.*',
    ],
  },
});
