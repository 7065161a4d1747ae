// A made-up ConnectX, mlx5_0, beneath the system's own libibverbs and libmlx5. Benchmarks use plain Node, so this is JavaScript.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { compiler, produce } from '../../scripts/lib/native.mjs';
import { cacheDir } from '../../scripts/lib/shell.mjs';
import { whenChanged } from '../../scripts/lib/stamps.mjs';

export const fakeMlx5Packages = ['libibverbs-dev', 'ibverbs-providers'];

/** What libibverbs reads to find the device and its provider. The device file is /dev/null, 1:3. */
const sysfs = {
  'infiniband/mlx5_0/node_type': '1: CA',
  'infiniband/mlx5_0/node_guid': '0000:0000:0000:0001',
  'infiniband/mlx5_0/device/modalias': 'pci:v000015B3d00001021sv000015B3sd00000023bc02sc07i00',
  'infiniband/mlx5_0/ports/1/gids/0': 'fe80:0000:0000:0000:0000:0000:0000:0001',
  'infiniband/mlx5_0/ports/1/pkeys/0': '0xffff',
  'infiniband_verbs/abi_version': '6',
  'infiniband_verbs/uverbs0/abi_version': '1',
  'infiniband_verbs/uverbs0/dev': '1:3',
  'infiniband_verbs/uverbs0/ibdev': 'mlx5_0',
};

/**
 * Builds it if its source has changed, and returns the environment under which a program finds it. Each process
 * that opens the device prints "fake-mlx5: completed N" and "fake-mlx5: received N" as it exits.
 */
export async function fakeMlx5Environment() {
  const source = join(import.meta.dirname, 'fake-mlx5.c');
  const [library, root] = [join(cacheDir, 'fake-mlx5.so'), join(cacheDir, 'fake-mlx5-sysfs')];
  const flags = ['-O2', '-Wall', '-Wextra', '-shared', '-fPIC', '-pthread'];
  const inputs = [source, join(import.meta.dirname, 'fake-mlx5-adapter.h'), import.meta.filename];
  await whenChanged('fake-mlx5', { inputs, outputs: [library], settings: flags.join(' ') }, async () => {
    for (const [name, text] of Object.entries(sysfs)) {
      const path = join(root, 'class', name);
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, `${text}\n`);
    }
    await produce(library, compiler, [...flags, '-x', 'c', source]);
  });
  return { SYSFS_PATH: root, LD_PRELOAD: library, FAKE_MLX5_FABRIC: join(root, 'fabric') };
}
