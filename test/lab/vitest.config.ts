import { defineProject } from 'vitest/config';

export default defineProject({
  test: {
    name: 'lab',
    include: ['**/*.test.ts'],
    globalSetup: ['harness/global-setup.ts'],
    // One worker runs every file and keeps its modules, so each guest boots once, and dies with that worker.
    fileParallelism: false,
    isolate: false,
    sequence: { groupOrder: 1 },
    testTimeout: 360_000,
    hookTimeout: 360_000,
  },
});
