import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { cacheDir, root, say, statusOf } from './shell.mjs';

/**
 * Runs vitest, ends with the line `N passed, N failed`, and returns the exit status. `meanwhile` is called once vitest
 * has started, and resolves to the names of the static checks that failed.
 */
export async function runTests(args, { meanwhile = async () => [], timeout = 1_800_000 } = {}) {
  const reportFile = join(cacheDir, 'test-report.json');
  const vitest = join(root, 'node_modules', 'vitest', 'vitest.mjs');
  const reporters = ['--reporter=default', '--reporter=json', `--outputFile.json=${reportFile}`];
  rmSync(reportFile, { force: true });
  const testing = statusOf(process.execPath, [vitest, 'run', ...reporters, ...args], { stdio: 'inherit', timeout });
  const [status, failedChecks] = await Promise.all([testing, meanwhile()]);

  const report = existsSync(reportFile) ? JSON.parse(readFileSync(reportFile, 'utf8')) : {};
  // A file that cannot load fails no test, and must still count.
  const failed = Math.max(report.numFailedTests ?? 0, status === 0 ? 0 : 1) + failedChecks.length;
  if (failedChecks.length > 0) say(`Static checks failed: ${failedChecks.join(', ')}`);
  if (report.numPendingTests > 0) console.log(`${report.numPendingTests} skipped, for the reasons given above.`);
  console.log(`${report.numPassedTests ?? 0} passed, ${failed} failed`);
  return failed === 0 ? 0 : 1;
}
