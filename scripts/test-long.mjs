// Sets up, and runs the checks that take too long for `npm test`. Arguments go to vitest.
import { build } from './lib/build.mjs';
import { main } from './lib/shell.mjs';
import { installSystemPackages } from './lib/system-packages.mjs';
import { runTests } from './lib/vitest.mjs';

await main(async () => {
  await installSystemPackages();
  await build();
  return runTests(['--config', 'test/long/vitest.config.ts', ...process.argv.slice(2)], { timeout: 4 * 3_600_000 });
});
