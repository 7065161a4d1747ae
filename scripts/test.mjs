// Sets up, checks and tests. Arguments go to vitest, and leave out the static checks.
import { setPriority } from 'node:os';
import { build } from './lib/build.mjs';
import { staticChecks } from './lib/checks.mjs';
import { buildAddon } from './lib/native.mjs';
import { main } from './lib/shell.mjs';
import { installSystemPackages } from './lib/system-packages.mjs';
import { runTests } from './lib/vitest.mjs';

/** The lab runs first and often leaves a core idle, which this work takes. Resolves to the checks that failed. */
async function workBesideTheLab() {
  setPriority(19);
  const { buildEveryProgram } = await import('../test/native/programs.mjs');
  // A program that does not build is for its own test to report.
  if (process.platform === 'linux') await buildEveryProgram().catch(() => {});
  return staticChecks();
}

await main(async () => {
  const filters = process.argv.slice(2);
  // Only the addon needs a system package.
  await Promise.all([installSystemPackages(), build({ withAddon: false })]);
  await buildAddon();
  return runTests(filters, filters.length > 0 ? {} : { meanwhile: workBesideTheLab });
});
