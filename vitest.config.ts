import { defineConfig } from 'vitest/config';

// Most of these tests wait for a run's time to pass, so three files keep two cores busy.
const sideBySide = { maxWorkers: 3, testTimeout: 90_000, hookTimeout: 180_000 };
// It judges links by their speed, so nothing else may be running.
const shapedLinks = 'test/integration/fabric/namespaces.test.ts';

export default defineConfig({
  test: {
    projects: [
      { test: { name: 'unit', include: ['test/unit/**/*.test.ts'], ...sideBySide } },
      {
        test: {
          name: 'integration',
          include: ['test/integration/**/*.test.ts'],
          exclude: [shapedLinks],
          ...sideBySide,
        },
      },
      { test: { name: 'ui', include: ['test/ui/**/*.test.ts'], ...sideBySide } },
      'test/lab/vitest.config.*',
      { test: { name: 'shaped-links', include: [shapedLinks], ...sideBySide, sequence: { groupOrder: 2 } } },
    ],
  },
});
