// Sets up, checks and tests. Arguments go to vitest, and leave out the static checks.
import { build } from './lib/build.mjs';
import { staticChecks } from './lib/checks.mjs';
import { main } from './lib/shell.mjs';
import { installSystemPackages } from './lib/system-packages.mjs';
import { runTests } from './lib/vitest.mjs';

await main(async () => {
  const filters = process.argv.slice(2);
  await installSystemPackages();
  await build();
  return runTests(filters, { failedChecks: filters.length > 0 ? [] : await staticChecks() });
});
