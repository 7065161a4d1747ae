// The addon for hosts that have no compiler: it needs glibc 2.28 at most, and has its C++ library inside.
import { spawnSync } from 'node:child_process';
import { cpSync } from 'node:fs';
import { join, relative } from 'node:path';
import { refuseUnlessPortable } from './addon-symbols.mjs';
import { installDependencies } from './dependencies.mjs';
import { addonBuild, buildNative, compiler, verbsHeaderFlags } from './native.mjs';
import { keepPrebuilt } from './prebuilt.mjs';
import { cacheDir, root, SetupError, say } from './shell.mjs';
import { findToolchain } from './toolchain.mjs';

export const SELF_CONTAINED_FLAGS = [
  '-static-libstdc++',
  '-static-libgcc',
  `-Wl,--version-script=${join(root, 'scripts', 'lib', 'addon-exports.map')}`,
  '-Wl,--gc-sections',
];

/** A folder with this machine's verbs headers alone: its other headers belong to a newer glibc. */
async function isolatedVerbsHeaders() {
  const args = [...(await verbsHeaderFlags()), '-E', '-x', 'c++', '-'];
  const { stdout } = spawnSync(compiler, args, { input: '#include <infiniband/verbs.h>\n', encoding: 'utf8' });
  const [, found] = /^# \d+ "(.*\/infiniband)\/verbs\.h"/m.exec(stdout);
  const folder = join(cacheDir, 'portable-headers');
  cpSync(found, join(folder, 'infiniband'), { recursive: true, dereference: true });
  return folder;
}

export async function buildPortableAddon(architecture) {
  if (process.platform !== 'linux') {
    throw new SetupError('The portable addon is built on Linux. Copy dist/agent/prebuilt here from such a build.');
  }
  const { cxx, flags, linkFlags } = await findToolchain(architecture);
  await installDependencies();
  const variant = `portable-${architecture}`;
  const output = join(cacheDir, `${variant}.node`);
  const ordinary = addonBuild();
  await buildNative({
    ...ordinary,
    variant,
    output,
    cxx,
    compileFlags: [...ordinary.compileFlags, ...flags, '-isystem', await isolatedVerbsHeaders()],
    linkFlags: [...ordinary.linkFlags, ...flags, ...linkFlags, ...SELF_CONTAINED_FLAGS, '-s'],
  });
  refuseUnlessPortable(output, architecture);
  say(`${relative(root, keepPrebuilt(output, architecture, { portable: true }))} is portable.`);
}
