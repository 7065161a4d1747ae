// A host for probes to read: a sysfs and procfs tree whose files a test rewrites, and a clock that it may set.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readProbes } from '../../../src-main/experiment/probes/probe-file.ts';
import { scratchFolder } from '../../support/cli.ts';

export const PORT = 'sys/class/infiniband/mlx5_0/ports/1';
export const place = { device: 'mlx5_0', ibPort: 1, gidIndex: 3, address: '192.0.2.1' };

export function madeUpHost(files: Record<string, string | number | bigint>, driver: Record<string, bigint> = {}) {
  const root = scratchFolder();
  const write = (changes: typeof files) => {
    for (const [path, text] of Object.entries(changes)) {
      mkdirSync(dirname(join(root, path)), { recursive: true });
      writeFileSync(join(root, path), `${text}\n`);
    }
  };
  write(files);
  const interfaceStatistics = async () => ({
    names: Buffer.from(
      Object.keys(driver)
        .map((name) => name.padEnd(32, '\0'))
        .join(''),
    ),
    values: Buffer.from(BigUint64Array.from(Object.values(driver)).buffer),
  });
  const host = {
    root,
    write,
    seconds: 0,
    addresses: () => ({}),
    addon: { interfaceStatistics, carrierDowns: () => Promise.reject(new Error('Operation not supported')) },
    nowNs: () => host.seconds * 1e9,
  };
  return host;
}

export const probesIn = (text: string, setting = {}) =>
  readProbes(text, ({ line, column, message }) => `${line}:${column}: ${message}`, setting);
