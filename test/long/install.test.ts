// A release as it is really made, from bare sources, and an install from git that compiles for itself.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { whyNotPortable } from '../../scripts/lib/addon-symbols.mjs';
import { addonPath } from '../../scripts/lib/native.mjs';
import { findProgram } from '../../scripts/lib/shell.mjs';
import { findToolchain } from '../../scripts/lib/toolchain.mjs';
import { bareTools } from '../integration/hosts/running.ts';
import { scratchFolder } from '../support/cli.ts';
import {
  attempt,
  copyOfSources,
  expectFindsExamples,
  expectHoldsWhatHostsNeed,
  expectRuns,
  expectRunsBw,
  expectRunsOverSsh,
  expectServes,
  gitUrl,
  install,
  pack,
  succeed,
} from '../support/installs.ts';
import { lacksSshd } from '../support/sshd.ts';
import { skipBecause } from '../support/tools.ts';

const LIMIT = { timeout: 1_800_000 };

/** A folder for PATH with no compiler, whose Node runs on the loader and the libraries of a real glibc 2.28. */
async function oldSystem(): Promise<string> {
  const { cxx } = await findToolchain('x64');
  const glibc = join(execFileSync(cxx, ['-print-sysroot'], { encoding: 'utf8' }).trim(), 'lib64');
  // Node itself needs a C++ library, and this machine's is too new.
  const libraries = `${glibc}:${join(dirname(cxx), '..', 'lib')}`;
  const folder = bareTools();
  const script = `#!/bin/sh\nexec "${glibc}/ld-linux-x86-64.so.2" --library-path "${libraries}" "${process.execPath}" "$@"\n`;
  writeFileSync(join(folder, 'node'), script, { mode: 0o755 });
  return folder;
}

describe.skipIf(lacksSshd())('installing', () => {
  const lacksToolchain = skipBecause(!findProgram('micromamba') && 'the release test needs micromamba on PATH.');

  test.skipIf(lacksToolchain)('npm pack gives a package that runs on glibc 2.28 with no compiler', LIMIT, async () => {
    const tarball = await pack(copyOfSources());
    const path = await oldSystem();
    const node = join(path, 'node');
    const { stdout } = await succeed(node, ['-p', 'process.report.getReport().header.glibcVersionRuntime']);
    expect(stdout).toBe('2.28\n');
    expect((await attempt(node, ['-e', 'require(process.argv[1])', addonPath])).stderr).toMatch(/GLIBC_2.* not found/);

    for (const global of [false, true]) {
      const { program, folder } = await install(tarball, { global });
      expectHoldsWhatHostsNeed(folder);
      expect(whyNotPortable(join(folder, 'dist/agent/prebuilt/linux-x64/verbslab.node'), 'x64')).toEqual([]);
      await expectRuns(program, ['--local']);
      await expectRunsOverSsh(program, { path });
      await expectRunsBw(program);
      await expectFindsExamples(program);
      expect(await expectServes(program, [])).toMatch(/without Electron.*served to a browser/);
    }
  });

  test('from git needs only Node and a compiler', LIMIT, async () => {
    const XDG_CACHE_HOME = scratchFolder();
    const { program, folder } = await install(await gitUrl(), { env: { XDG_CACHE_HOME } });
    expect(existsSync(join(XDG_CACHE_HOME, 'verbslab'))).toBe(false);
    expectHoldsWhatHostsNeed(folder);
    const build = join(folder, 'dist', 'agent', 'prebuilt', `linux-${process.arch}`, 'build.json');
    expect(JSON.parse(readFileSync(build, 'utf8'))).toMatchObject({ portable: false });
    await expectRunsBw(program);
    await expectRunsOverSsh(program);
    await expectServes(program, ['serve']);
  });
});

test('a global install from git, which npm would leave broken, is refused', async () => {
  const args = ['install', '--global', '--prefix', scratchFolder(), '--no-audit', await gitUrl()];
  const { status, stderr } = await attempt('npm', args);
  expect([status, stderr]).toEqual([1, expect.stringContaining('Leave out -g')]);
});
