// test/long/install.test.ts makes the real package, and installs from git.
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findProgram } from '../../../scripts/lib/shell.mjs';
import { scratchFolder } from '../../support/cli.ts';
import { attempt, copyOfSources, filesIn } from '../../support/installs.ts';

test('npm pack makes no package where the portable addon cannot be built, and says what to do', async () => {
  const [cwd, PATH] = [copyOfSources(), scratchFolder()];
  for (const tool of ['sh', 'node', 'npm']) symlinkSync(findProgram(tool), join(PATH, tool));
  const env = { PATH, XDG_CACHE_HOME: scratchFolder(), VERBSLAB_PORTABLE_CXX: '', VERBSLAB_SYSROOT: '' };
  const { status, stderr } = await attempt(join(PATH, 'npm'), ['pack'], { cwd, env });
  expect([status, stderr]).toEqual([1, expect.stringMatching(/portable addon cannot be built.*micromamba.*RHEL 8/s)]);
  expect(filesIn(cwd).filter((path) => path.endsWith('.tgz'))).toEqual([]);
});
