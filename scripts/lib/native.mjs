import { existsSync, mkdirSync, readFileSync, renameSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { cacheDir, findProgram, root, run, SetupError, say, succeeds } from './shell.mjs';
import { filesUnder, whenChanged } from './stamps.mjs';
import { downloadPackage } from './system-packages.mjs';

export const compiler = process.env.CXX ?? 'c++';
export const addonPath = join(root, 'dist', 'agent', 'verbslab.node');

/** The flags are in a file of their own because a host that must build the addon needs them too. */
function buildFlags() {
  return JSON.parse(readFileSync(join(root, 'native', 'flags.json'), 'utf8'));
}

/** Compiler flags under which <infiniband/verbs.h> is found. Needs no root on Debian and Ubuntu. */
export async function verbsHeaderFlags() {
  if (!succeeds(compiler, ['--version'])) {
    throw new SetupError(
      `No C++ compiler was found as "${compiler}". Run: sudo apt-get install g++ (or: sudo dnf install gcc-c++)`,
    );
  }
  if (succeeds(compiler, ['-E', '-x', 'c++', '-'], { input: '#include <infiniband/verbs.h>\n' })) return [];
  const folder = join(cacheDir, 'verbs-headers');
  const include = join(folder, 'usr', 'include');
  if (!existsSync(join(include, 'infiniband', 'verbs.h')) && findProgram('apt-get')) {
    say('Fetching the verbs headers...');
    const archive = downloadPackage('libibverbs-dev', folder);
    if (archive) await run('dpkg', ['-x', archive, '.'], { cwd: folder });
  }
  if (existsSync(join(include, 'infiniband', 'verbs.h'))) return ['-isystem', include];
  const command = findProgram('dnf') ? 'dnf install rdma-core-devel' : 'apt-get install libibverbs-dev';
  throw new SetupError(`The verbs headers are missing. Run: sudo ${command}`);
}

/** The source file, and every header of ours that it reaches. */
function withHeaders(file, found = new Set()) {
  if (found.has(file) || !existsSync(file)) return found;
  found.add(file);
  for (const [, header] of readFileSync(file, 'utf8').matchAll(/^#include "(.+)"/gm)) {
    withHeaders(join(root, 'native', header), found);
    withHeaders(join(dirname(file), header), found);
  }
  return found;
}

/** Replaces the file whole: a running agent may have it mapped, and another build may be making it too. */
export async function produce(file, command, args) {
  const unfinished = `${file}.${process.pid}`;
  mkdirSync(dirname(file), { recursive: true });
  await run(command, [...args, '-o', unfinished]);
  renameSync(unfinished, file);
}

/** Compiles the sources that changed, a few at a time, and links them. `variant` keeps unlike builds apart. */
export async function buildNative({ variant, sources, output, compileFlags = [], linkFlags = [], cxx = compiler }) {
  const flags = [...buildFlags().compile, '-I', join(root, 'native'), ...(await verbsHeaderFlags()), ...compileFlags];
  const objectOf = (source) => join(cacheDir, 'objects', variant, `${relative(root, source)}.o`);
  const waiting = [...sources];
  const compileRest = async () => {
    for (let source = waiting.shift(); source; source = waiting.shift()) {
      const object = objectOf(source);
      const job = { inputs: [...withHeaders(source)], outputs: [object], settings: [cxx, ...flags].join(' ') };
      await whenChanged(relative(cacheDir, object), job, async () => {
        say(`Compiling ${relative(root, source)}`);
        await produce(object, cxx, [...flags, '-c', source]);
      });
    }
  };
  await Promise.all(Array.from({ length: Math.min(8, availableParallelism()) }, compileRest));
  const objects = sources.map(objectOf);
  const link = [...linkFlags, ...buildFlags().link];
  await whenChanged(
    relative(root, output),
    { inputs: objects, outputs: [output], settings: [cxx, ...link].join(' ') },
    async () => {
      await produce(output, cxx, [...objects, ...link]);
    },
  );
}

export function nativeSources(...folders) {
  return filesUnder(...folders).filter((file) => file.endsWith('.cc'));
}

export const nodeApiIncludes = ['node-addon-api', 'node-api-headers/include'].map((name) =>
  join(root, 'node_modules', name),
);

export function addonBuild() {
  return {
    variant: 'addon',
    sources: nativeSources('native'),
    output: addonPath,
    compileFlags: nodeApiIncludes.flatMap((folder) => ['-isystem', folder]),
    linkFlags: ['-shared'],
  };
}

export async function buildAddon() {
  // Followers need Linux. A leader anywhere else does without the addon.
  if (process.platform === 'linux') await buildNative(addonBuild());
}
