import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root, run, say } from './shell.mjs';

function packagesIn(path) {
  return existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')).packages : {};
}

/** Installs the locked npm packages, unless npm's own record shows that they are there. */
export async function installDependencies(folder = '.') {
  const cwd = join(root, folder);
  const installed = packagesIn(join(cwd, 'node_modules', '.package-lock.json'));
  const current = Object.entries(packagesIn(join(cwd, 'package-lock.json'))).every(
    ([path, wanted]) => path === '' || wanted.optional || installed[path]?.version === wanted.version,
  );
  if (current) return;
  say('Installing npm packages...');
  // An npm that started this script passes its own flags on, such as --global and --dry-run.
  const args = ['ci', '--include=dev', '--ignore-scripts', '--no-global', '--no-dry-run', '--loglevel=error'];
  // On Windows npm is a .cmd file, which only a shell can start.
  await (process.platform === 'win32'
    ? run(`npm ${args.join(' ')}`, [], { cwd, shell: true })
    : run('npm', args, { cwd }));
}
