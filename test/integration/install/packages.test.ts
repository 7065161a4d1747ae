// Both ways of installing, with compiling left out. test/long/install.test.ts leaves nothing out.
import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { findProgram } from '../../../scripts/lib/shell.mjs';
import { projectRoot, scratchFolder } from '../../support/cli.ts';
import {
  attempt,
  copyOfSources,
  expectHoldsWhatHostsNeed,
  expectRuns,
  expectRunsOverSsh,
  expectServes,
  filesIn,
  gitUrl,
  install,
  pack,
} from '../../support/installs.ts';
import { lacksSshd } from '../../support/sshd.ts';

/** Hands out the objects that the checkout's build made from the same sources, and is otherwise the real one. */
function cachingCompiler(): string {
  const path = join(scratchFolder(), 'c++');
  const script = `#!/bin/sh
for word; do
  case $last in -c) source=native/\${word##*/native/} ;; -o) output=$word ;; esac
  last=$word
done
[ -n "$source" ] && cp "${projectRoot}/.cache/objects/addon/$source.o" "$output" || exec c++ "$@"
`;
  writeFileSync(path, script, { mode: 0o755 });
  return path;
}

describe.skipIf(lacksSshd())('outside the checkout', () => {
  test('an install from git works, and so does its tarball under a global prefix', { timeout: 600_000 }, async () => {
    const fromGit = await install(await gitUrl(), { env: { CXX: cachingCompiler() } });
    const record = join(fromGit.folder, 'dist', 'agent', 'prebuilt', `linux-${process.arch}`, 'build.json');
    expect(JSON.parse(readFileSync(record, 'utf8'))).toMatchObject({ portable: false });
    await expectRuns(fromGit.program, ['--local']);
    await expectServes(fromGit.program, ['serve']);

    const fromTarball = await install(await pack(fromGit.folder, '--ignore-scripts'), { global: true });
    expectHoldsWhatHostsNeed(fromTarball.folder);
    await expectRuns(fromTarball.program, ['--local']);
    await expectRunsOverSsh(fromTarball.program);
    expect(await expectServes(fromTarball.program, [])).toMatch(/without Electron.*served to a browser/);
  });
});

test('npm pack makes no package where the portable addon cannot be built, and says what to do', async () => {
  const [cwd, PATH] = [copyOfSources(), scratchFolder()];
  for (const tool of ['sh', 'node', 'npm']) symlinkSync(findProgram(tool), join(PATH, tool));
  const env = { PATH, XDG_CACHE_HOME: scratchFolder(), VERBSLAB_PORTABLE_CXX: '', VERBSLAB_SYSROOT: '' };
  const { status, stderr } = await attempt(join(PATH, 'npm'), ['pack'], { cwd, env });
  expect([status, stderr]).toEqual([1, expect.stringMatching(/portable addon cannot be built.*micromamba.*RHEL 8/s)]);
  expect(filesIn(cwd).filter((path) => path.endsWith('.tgz'))).toEqual([]);
});
