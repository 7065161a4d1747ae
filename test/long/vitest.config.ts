import { defineConfig } from 'vitest/config';

const limits = { maxWorkers: 3, testTimeout: 3_600_000, hookTimeout: 600_000 };
// These judge links by their speed, so nothing else may be running.
const shaped = 'test/long/shaped-*.test.ts';

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: 'long',
          include: ['test/long/**/*.test.ts'],
          exclude: [shaped],
          ...limits,
          sequence: { groupOrder: 1 },
        },
      },
      { test: { name: 'shaped', include: [shaped], ...limits, maxWorkers: 1, sequence: { groupOrder: 2 } } },
    ],
  },
});
