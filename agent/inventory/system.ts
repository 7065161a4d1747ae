// What the inventory says of the host and of this process, apart from the network.
import { hostname } from 'node:os';
import type { Inventory } from '../../src-shared/model/hosts/inventory.ts';
import { readCgroupLimits } from './cgroup.ts';
import type { HostFiles } from './host-files.ts';

const CAP_IPC_LOCK = 1n << 14n;

async function holdsIpcLock(files: HostFiles): Promise<boolean | undefined> {
  const [status, userMap] = await Promise.all([files.text('/proc/self/status'), files.text('/proc/self/uid_map')]);
  const capabilities = /^CapEff:\s*([0-9a-f]+)$/m.exec(status ?? '')?.[1];
  if (capabilities === undefined) return undefined;
  // The root of a user namespace shows every capability, but the limit still binds it.
  const inFirstNamespace = userMap === undefined || /^0\s+0\s+4294967295$/.test(userMap);
  return inFirstNamespace && (BigInt(`0x${capabilities}`) & CAP_IPC_LOCK) !== 0n;
}

async function readGovernors(files: HostFiles, cores: readonly number[]): Promise<string[] | undefined> {
  if ((await files.list('/sys/devices/system/cpu/cpufreq')).length === 0) return undefined;
  const names = await Promise.all(
    cores.map((core) => files.text(`/sys/devices/system/cpu/cpu${core}/cpufreq/scaling_governor`)),
  );
  const governors = [...new Set(names.flatMap((name) => name ?? []))].sort();
  return governors.length > 0 ? governors : undefined;
}

export async function readSystem(files: HostFiles, cores: number[]): Promise<Omit<Inventory, 'adapters'>> {
  const [
    name = hostname(),
    bootId,
    networkNamespace,
    kernel,
    osRelease,
    limits,
    lockedMemoryLimitLifted,
    cpuGovernors,
    cgroupLimits,
  ] = await Promise.all([
    files.text('/proc/sys/kernel/hostname'),
    files.text('/proc/sys/kernel/random/boot_id'),
    files.linkTarget('/proc/self/ns/net'),
    files.text('/proc/sys/kernel/osrelease'),
    files.text('/etc/os-release'),
    files.text('/proc/self/limits'),
    holdsIpcLock(files),
    readGovernors(files, cores),
    readCgroupLimits(files),
  ]);
  const lockedBytes = /^Max locked memory\s+(\d+)/m.exec(limits ?? '')?.[1];
  return {
    hostname: name,
    machineId: bootId ?? name,
    networkNamespace,
    kernel,
    os: /^PRETTY_NAME=(["']?)(.+)\1$/m.exec(osRelease ?? '')?.[2],
    cores,
    cpuGovernors,
    lockedMemoryLimitBytes: lockedBytes === undefined ? null : Number(lockedBytes),
    lockedMemoryLimitLifted,
    ...cgroupLimits,
  };
}
