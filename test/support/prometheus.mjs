import { execFileSync } from 'node:child_process';
import { existsSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { cacheDir } from '../../scripts/lib/shell.mjs';
import { downloadPackage } from '../../scripts/lib/system-packages.mjs';

/** The folder that holds Debian's prometheus and promtool. They are unpacked, since installing them starts a service. */
export function prometheusPrograms() {
  const folder = join(cacheDir, 'prometheus');
  if (existsSync(folder)) return folder;
  const work = `${folder}.${process.pid}`;
  try {
    // Later releases of Debian pack promtool by itself.
    for (const name of ['prometheus', 'promtool']) {
      if (existsSync(join(work, 'usr', 'bin', name))) continue;
      const archive = downloadPackage(name, work);
      if (!archive) return undefined;
      execFileSync('dpkg-deb', ['-x', archive, work]);
    }
    renameSync(join(work, 'usr', 'bin'), folder);
    return folder;
  } finally {
    rmSync(work, { recursive: true, force: true });
  }
}
