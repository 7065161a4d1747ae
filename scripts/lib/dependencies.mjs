import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root, run, say } from './shell.mjs';

function packagesIn(lockFile) {
  const path = join(root, lockFile);
  return existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')).packages : {};
}

/** Installs the locked npm packages, unless npm's own record shows that they are there. */
export async function installDependencies() {
  const installed = packagesIn('node_modules/.package-lock.json');
  const current = Object.entries(packagesIn('package-lock.json')).every(
    ([path, wanted]) => path === '' || wanted.optional || installed[path]?.version === wanted.version,
  );
  if (current) return;
  say('Installing npm packages...');
  await run('npm', ['ci', '--include=dev', '--ignore-scripts'], { shell: process.platform === 'win32' });
}
