// Sets up, and runs the static checks and the tests that tell the most for their time. Arguments go to vitest.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { build } from './lib/build.mjs';
import { staticChecks } from './lib/checks.mjs';
import { main, root, SetupError } from './lib/shell.mjs';
import { installSystemPackages } from './lib/system-packages.mjs';
import { runTests } from './lib/vitest.mjs';

const paths = [
  'test/unit/',
  'test/integration/campaigns/sweep.test.ts',
  'test/integration/config-commands.test.ts',
  'test/integration/formats.test.ts',
  'test/integration/history.test.ts',
  'test/integration/hosts/lists.test.ts',
  'test/integration/judging.test.ts',
  'test/integration/releases.test.ts',
  'test/integration/run-command.test.ts',
  'test/ui/run.test.ts',
];

/** These try many seeds or whole clusters, and would double the time. */
const slowUnitTests = [
  'test/unit/accept/burn-in.test.ts',
  'test/unit/accept/verdicts.test.ts',
  'test/unit/experiment/read-config.test.ts',
  'test/unit/fabric/judge.test.ts',
  'test/unit/hosts/read-host-list.test.ts',
  'test/unit/inventory/gpus.test.ts',
  'test/unit/leader/silence.test.ts',
  'test/unit/model/collective.test.ts',
  'test/unit/model/levels.test.ts',
  'test/unit/model/shapes.test.ts',
];

const packages = [
  'chromium',
  'chromium-headless-shell',
  'clang-format',
  'libibverbs-dev',
  'libprotobuf-dev',
  'openssh-client',
  'protobuf-compiler',
];

await main(async () => {
  // To vitest these are only filters, so a file that was moved would drop out in silence.
  const gone = [...paths, ...slowUnitTests].filter((path) => !existsSync(join(root, path)));
  if (gone.length > 0) throw new SetupError(`scripts/test-quick.mjs names what is not there: ${gone.join(', ')}`);
  await installSystemPackages(packages);
  await build();
  const leftOut = slowUnitTests.map((path) => `--exclude=${path}`);
  return runTests([...paths, ...leftOut, ...process.argv.slice(2)], { meanwhile: staticChecks });
});
