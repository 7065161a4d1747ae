import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    name: 'long',
    include: ['test/long/**/*.test.ts'],
    maxWorkers: 3,
    testTimeout: 3_600_000,
    hookTimeout: 600_000,
  },
});
