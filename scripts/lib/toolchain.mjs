// Finds a compiler whose programs run on glibc 2.28.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { NEWEST_GLIBC } from './addon-symbols.mjs';
import { compiler } from './native.mjs';
import { cacheDir, findProgram, run, SetupError, say, succeeds } from './shell.mjs';

const CONDA_GCC = 14;
const CONDA_NAMES = {
  x64: { platform: 'linux-64', triple: 'x86_64-conda-linux-gnu' },
  arm64: { platform: 'linux-aarch64', triple: 'aarch64-conda-linux-gnu' },
};
const TARGET_MACROS = { x64: '__x86_64__', arm64: '__aarch64__' };

function buildsFor({ cxx, flags }, architecture) {
  const [major, minor] = NEWEST_GLIBC.split('.');
  const input = `#include <features.h>
#if !defined(${TARGET_MACROS[architecture]}) || __GLIBC__ != ${major} || __GLIBC_MINOR__ > ${minor}
#error
#endif
// This does not compile where the C++ library was made for a newer glibc than the sysroot's.
#include <mutex>
`;
  return succeeds(cxx, [...flags, '-fsyntax-only', '-x', 'c++', '-'], { input });
}

/** conda-forge's GCC would write its own folder into the addon, as a place for hosts to load libraries from. */
function withoutOwnFolder(cxx, architecture) {
  const specs = spawnSync(cxx, ['-print-file-name=specs'], { encoding: 'utf8' }).stdout.trim();
  const text = existsSync(specs) ? readFileSync(specs, 'utf8') : '';
  const mended = text.replaceAll(/%\{!static:-rpath [^}]*\}/g, '');
  if (mended === text) return [];
  const path = join(cacheDir, `portable-${architecture}.specs`);
  mkdirSync(cacheDir, { recursive: true });
  writeFileSync(path, mended);
  return [`-specs=${path}`];
}

async function fromCondaForge(architecture) {
  const { platform, triple } = CONDA_NAMES[architecture];
  const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'verbslab');
  const folder = join(cache, `gcc-${CONDA_GCC}-glibc-${NEWEST_GLIBC}-${architecture}`);
  const finished = join(folder, '.finished');
  if (!existsSync(finished)) {
    if (!findProgram('micromamba')) return undefined;
    say(`Fetching a compiler for glibc ${NEWEST_GLIBC} from conda-forge, into ${folder}...`);
    rmSync(folder, { recursive: true, force: true });
    const packages = [`gxx_impl_${platform}=${CONDA_GCC}`, `sysroot_${platform}=${NEWEST_GLIBC}`];
    await run('micromamba', ['create', '-qy', '-p', folder, '--override-channels', '-c', 'conda-forge', ...packages]);
    writeFileSync(finished, '');
  }
  return { cxx: join(folder, 'bin', `${triple}-g++`), flags: [] };
}

async function choose(architecture) {
  const { VERBSLAB_PORTABLE_CXX: named, VERBSLAB_SYSROOT: sysroot, INIT_CWD = '.' } = process.env;
  const own = { cxx: named || compiler, flags: sysroot ? [`--sysroot=${resolve(INIT_CWD, sysroot)}`] : [] };
  if (buildsFor(own, architecture)) return own;
  const unfit = `${[own.cxx, ...own.flags].join(' ')} does not build for Linux ${architecture} with glibc ${NEWEST_GLIBC} or older.`;
  if (named || sysroot) {
    const remedy = "The compiler's C++ library must be made for that glibc too, which a newer system's GCC's is not.";
    throw new SetupError(`${unfit} Check VERBSLAB_PORTABLE_CXX and VERBSLAB_SYSROOT. ${remedy}`);
  }
  const fetched = await fromCondaForge(architecture);
  if (fetched) return fetched;
  throw new SetupError(`The portable addon cannot be built: ${unfit} Do one of these:
  put micromamba on PATH, which then fetches a compiler from conda-forge
  build on RHEL 8 or a clone of it, with gcc-c++, libstdc++-static and rdma-core-devel
  name a compiler for such a system in VERBSLAB_PORTABLE_CXX, and if it needs one a sysroot in VERBSLAB_SYSROOT`);
}

/** Resolves to `cxx`, the `flags` for every call of it, and those for linking only. */
export async function findToolchain(architecture) {
  const toolchain = await choose(architecture);
  return { ...toolchain, linkFlags: withoutOwnFolder(toolchain.cxx, architecture) };
}
