import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { findProgram, SetupError, say, statusOf, succeeds } from './shell.mjs';

/**
 * The Debian packages that tests and benchmarks use, each with a program or file that shows it is there. No file is
 * in /etc, since those outlast their package.
 */
const evidence = {
  'busybox-static': '/usr/share/doc/busybox-static',
  chromium: 'chromium',
  'chromium-headless-shell': 'chromium-headless-shell',
  'clang-format': 'clang-format',
  cpio: 'cpio',
  fish: 'fish',
  'ibverbs-providers': '/usr/share/doc/ibverbs-providers',
  'ibverbs-utils': 'ibv_devinfo',
  iperf3: 'iperf3',
  iproute2: 'rdma',
  kmod: 'modprobe',
  'libamdhip64-dev': '/usr/include/hip/hip_runtime_api.h',
  'libibverbs-dev': '/usr/include/infiniband/verbs.h',
  'libprotobuf-dev': '/usr/include/google/protobuf/duration.proto',
  'librdmacm-dev': '/usr/include/rdma/rdma_cma.h',
  nftables: 'nft',
  'openssh-client': 'ssh-keygen',
  'openssh-server': 'sshd',
  openssl: 'openssl',
  perftest: 'ib_write_bw',
  procps: 'pgrep',
  'protobuf-compiler': 'protoc',
  'qemu-system-x86': 'qemu-system-x86_64',
  // Only Slurm's libraries. The packages that would start services are unpacked, by test/support/slurm-lab.mjs.
  'slurm-wlm-basic-plugins': '/usr/share/doc/slurm-wlm-basic-plugins',
  tcsh: 'tcsh',
};

export function missingPackages(names = Object.keys(evidence)) {
  const isThere = (sign) => (sign.startsWith('/') ? existsSync(sign) : findProgram(sign));
  return names.filter((name) => !isThere(evidence[name]));
}

/** Installs what is missing, as root or through a sudo that needs no password. Otherwise says how to. */
export async function installSystemPackages(names) {
  const missing = missingPackages(names);
  if (missing.length === 0) return;
  const isRoot = process.getuid?.() === 0;
  if (findProgram('apt-get') && (isRoot || succeeds('sudo', ['-n', 'true']))) {
    say(`Installing ${missing.join(', ')}...`);
    const [command, ...prefix] = [
      ...(isRoot ? [] : ['sudo', '-n']),
      'env',
      'DEBIAN_FRONTEND=noninteractive',
      'apt-get',
    ];
    await statusOf(command, [...prefix, '-qq', 'update']);
    // A machine that is thrown away afterwards need not wait for each file to reach its disk.
    const hurry = process.env.CI === 'true' ? ['-o', 'Dpkg::Options::=--force-unsafe-io'] : [];
    await statusOf(command, [...prefix, ...hurry, '-qq', '-y', '--no-install-recommends', 'install', ...missing]);
  }
  const stillMissing = missingPackages(names);
  if (stillMissing.length === 0) return;
  const advice = `To get them, run: sudo apt-get install ${stillMissing.join(' ')}`;
  if (process.env.CI === 'true') throw new SetupError(`System packages are missing. ${advice}`);
  say(`Some system packages are missing, so what needs them is skipped. ${advice}`);
}

/** Fetches a Debian package into a folder, with no need for root. Returns the archive's path, if it came. */
export function downloadPackage(name, folder) {
  const options = { cwd: folder, timeout: 600_000 };
  mkdirSync(join(folder, 'lists', 'partial'), { recursive: true });
  if (!succeeds('apt-get', ['download', name], options)) {
    // A fresh machine's package lists are empty or stale, and only root may update those.
    const own = ['-o', `Dir::State::Lists=${join(folder, 'lists')}`, '-o', `Dir::Cache=${folder}`];
    succeeds('apt-get', [...own, 'update'], options);
    succeeds('apt-get', [...own, 'download', name], options);
  }
  const archive = readdirSync(folder).find((file) => file.startsWith(`${name}_`) && file.endsWith('.deb'));
  return archive && join(folder, archive);
}
