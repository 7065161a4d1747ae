// The guests' kernel and first file system, made once from Debian's kernel package and shared by all checkouts.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import {
  chmodSync,
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
} from 'node:fs';
import { homedir } from 'node:os';
import { join, relative } from 'node:path';
import { findProgram, SetupError, say } from '../../../scripts/lib/shell.mjs';
import { downloadPackage, missingPackages } from '../../../scripts/lib/system-packages.mjs';

export const labPackages = [
  'busybox-static',
  'cpio',
  'ibverbs-providers',
  'ibverbs-utils',
  'iproute2',
  'kmod',
  'nftables',
  'openssh-client',
  'openssh-server',
  'procps',
  'qemu-system-x86',
];

const modules = [
  ['virtio_pci', 'virtio_console', 'virtio_net', '9pnet_virtio', '9p', 'overlay', 'dummy'],
  ['crc32', 'crc32c', 'ib_uverbs', 'rdma_ucm', 'rdma_rxe', 'nf_tables', 'sch_netem'],
].flat();
const initScript = join(import.meta.dirname, 'init.sh');

/** Why the lab cannot run on this machine, if it cannot. */
export function labObstacle() {
  if (process.platform !== 'linux' || process.arch !== 'x64') return 'the lab needs Linux on x86-64';
  if (!existsSync('/etc/os-release') || !/^ID=debian$/m.test(readFileSync('/etc/os-release', 'utf8'))) {
    return "the lab needs Debian, since its guests run Debian's kernel on this machine's files";
  }
  const missing = missingPackages(labPackages);
  return missing.length > 0 ? `the lab needs: sudo apt-get install ${missing.join(' ')}` : undefined;
}

function outputOf(program, args, options = {}) {
  return execFileSync(findProgram(program), args, { encoding: 'utf8', timeout: 600_000, ...options });
}

function fetchPackage(name, folder) {
  const archive = downloadPackage(name, folder);
  if (!archive) throw new SetupError(`The lab needs Debian's kernel, and "apt-get download ${name}" failed.`);
  return archive;
}

/** Returns the kernel's version. */
function unpackKernel(work, tree) {
  const depends = outputOf('dpkg-deb', ['--field', fetchPackage('linux-image-amd64', work), 'Depends']);
  const [name, version] = /linux-image-([^\s,]+)/.exec(depends);
  outputOf('dpkg-deb', ['--extract', fetchPackage(name, work), tree]);
  if (!existsSync(join(tree, 'lib'))) symlinkSync('usr/lib', join(tree, 'lib'));
  outputOf('depmod', ['-b', tree, version]);
  return version;
}

function buildImage(work, image) {
  const [tree, files] = [join(work, 'kernel'), join(work, 'files')];
  const version = unpackKernel(work, tree);
  for (const folder of ['bin', 'proc', 'dev', 'machine', 'shared', 'layer', 'new']) {
    mkdirSync(join(files, folder), { recursive: true });
  }
  const needed = outputOf('modprobe', ['-a', '-d', tree, '-S', version, '--show-depends', ...modules]);
  for (const [, path] of needed.matchAll(/^insmod (.+\.ko\S*)/gm)) cpSync(path, join(files, relative(tree, path)));
  outputOf('depmod', ['-b', files, version], { stdio: 'ignore' });
  cpSync('/bin/busybox', join(files, 'bin', 'busybox'), { dereference: true });
  cpSync(initScript, join(files, 'init'));
  chmodSync(join(files, 'init'), 0o755);

  mkdirSync(image);
  cpSync(join(tree, 'boot', `vmlinuz-${version}`), join(image, 'kernel'));
  const input = outputOf('find', ['.'], { cwd: files });
  outputOf('cpio', ['--quiet', '-o', '-H', 'newc', '-R', '0:0', '-O', join(image, 'initrd')], { cwd: files, input });
}

/** The folder that holds `kernel` and `initrd`. Builds them if this recipe has not been built before. */
export function labImage() {
  const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'verbslab', 'lab');
  const recipe = createHash('sha256').update(readFileSync(initScript)).update(modules.join()).digest('hex');
  const image = join(cache, recipe.slice(0, 12));
  if (existsSync(image)) return image;
  say(`Building the lab's image in ${image}...`);
  mkdirSync(cache, { recursive: true });
  const work = mkdtempSync(join(cache, 'building-'));
  try {
    buildImage(work, join(work, 'image'));
    // Another checkout may have finished first.
    if (!existsSync(image)) renameSync(join(work, 'image'), image);
  } finally {
    rmSync(work, { recursive: true, force: true });
  }
  return image;
}
