import { defineConfig } from 'vitest/config';

// Most of these tests wait for a run's time to pass, so three files keep two cores busy. The lab goes before them.
const sideBySide = { maxWorkers: 3, testTimeout: 90_000, hookTimeout: 180_000, sequence: { groupOrder: 2 } };

export default defineConfig({
  test: {
    projects: [
      'test/lab/vitest.config.*',
      // Loading the modules again for each file would cost more than the tests do.
      { test: { name: 'unit', include: ['test/unit/**/*.test.ts'], ...sideBySide, isolate: false, unstubEnvs: true } },
      { test: { name: 'integration', include: ['test/integration/**/*.test.ts'], ...sideBySide } },
      { test: { name: 'ui', include: ['test/ui/**/*.test.ts'], ...sideBySide } },
    ],
  },
});
