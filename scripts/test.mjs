// Sets up, checks and tests. Arguments go to vitest, and leave out the static checks.
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { build } from './lib/build.mjs';
import { staticChecks } from './lib/checks.mjs';
import { cacheDir, main, root, say, statusOf } from './lib/shell.mjs';
import { installSystemPackages } from './lib/system-packages.mjs';

await main(async () => {
  const filters = process.argv.slice(2);
  await installSystemPackages();
  await build();
  const failedChecks = filters.length > 0 ? [] : await staticChecks();

  const reportFile = join(cacheDir, 'test-report.json');
  rmSync(reportFile, { force: true });
  const vitest = join(root, 'node_modules', 'vitest', 'vitest.mjs');
  const reporters = ['--reporter=default', '--reporter=json', `--outputFile.json=${reportFile}`];
  const status = await statusOf(process.execPath, [vitest, 'run', ...reporters, ...filters], { stdio: 'inherit' });

  const report = existsSync(reportFile) ? JSON.parse(readFileSync(reportFile, 'utf8')) : {};
  // A file that cannot load fails no test, and must still count.
  const failed = Math.max(report.numFailedTests ?? 0, status === 0 ? 0 : 1) + failedChecks.length;
  if (failedChecks.length > 0) say(`Static checks failed: ${failedChecks.join(', ')}`);
  if (report.numPendingTests > 0) console.log(`${report.numPendingTests} skipped, for the reasons given above.`);
  console.log(`${report.numPassedTests ?? 0} passed, ${failed} failed`);
  return failed === 0 ? 0 : 1;
});
