import { join } from 'node:path';
import { addonBuild, buildNative, nativeSources } from '../../../scripts/lib/native.mjs';
import { cacheDir } from '../../../scripts/lib/shell.mjs';

/** Builds the library that stands in for CUDA, HIP and libibverbs. Returns the variables that select it. */
export async function standInGpus(folder) {
  const library = join(cacheDir, 'stand-in-gpus.so');
  // As the addon is built, so that the tcp device is not compiled again.
  await buildNative({ ...addonBuild(), sources: nativeSources('native/tcp', 'test/support/gpus'), output: library });
  return { VERBSLAB_LIBIBVERBS: library, VERBSLAB_LIBCUDA: library, VERBSLAB_LIBHIP: library, STAND_IN_FOLDER: folder };
}
