// Builds the C++ test programs. It runs on plain Node, so that `npm test` can build them ahead of their tests.
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { buildNative, nativeSources } from '../../scripts/lib/native.mjs';
import { cacheDir, root } from '../../scripts/lib/shell.mjs';

export const sanitizers = ['address,undefined', 'thread'];

/** One source that includes all of a folder's. Most of a small file's compiling is the standard library's headers. */
function joined(folder) {
  const file = join(cacheDir, 'joined', `${folder}.cc`);
  const text = nativeSources(folder)
    .map((source) => `#include "${relative(dirname(file), source)}"\n`)
    .join('');
  mkdirSync(dirname(file), { recursive: true });
  if (!existsSync(file) || readFileSync(file, 'utf8') !== text) {
    writeFileSync(`${file}.${process.pid}`, text);
    renameSync(`${file}.${process.pid}`, file);
  }
  return file;
}

/** Returns the program's path. Programs with the same sanitizer, or none, share their object files. */
async function buildProgram(name, sources, sanitizer) {
  const variant = `test-${sanitizer?.replace(',', '-') ?? 'plain'}`;
  const output = join(cacheDir, 'programs', variant, name);
  const flags = sanitizer ? [`-fsanitize=${sanitizer}`, '-fno-sanitize-recover=all', '-g1'] : [];
  // Without optimisation the build is quick, and no access is optimised away.
  await buildNative({ variant, sources, output, compileFlags: ['-O0', ...flags], linkFlags: flags });
  return output;
}

export function buildScenarios(sanitizer) {
  const sources = [joined('test/native/scenarios'), joined('native/tcp'), join(root, 'native/verbs/library.cc')];
  return buildProgram('scenarios', sources, sanitizer);
}

export function buildEngineExercise(sanitizer) {
  const sources = [
    joined('native/engine'),
    joined('native/memory'),
    joined('native/tcp'),
    join(root, 'test/native/engine_exercise.cc'),
  ];
  return buildProgram('engine', sources, sanitizer);
}

export function buildHugePages() {
  return buildProgram('huge-pages', [join(root, 'native/memory/pages.cc'), join(root, 'test/native/huge_pages.cc')]);
}

export function buildGpuMemory() {
  return buildProgram('gpu-memory', [joined('native/memory'), join(root, 'test/native/gpu_memory.cc')]);
}

/** In the order in which the tests want them. */
export async function buildEveryProgram() {
  await buildScenarios();
  for (const sanitizer of sanitizers) {
    await buildScenarios(sanitizer);
    await buildEngineExercise(sanitizer);
  }
}
