import { networkInterfaces } from 'node:os';
import { byName } from '../../src-shared/common/many-hosts.ts';
import type { Inventory } from '../../src-shared/model/hosts/inventory.ts';
import { messageOf, ProblemError } from '../../src-shared/model/problem.ts';
import type { AdapterLister, ListedAdapter } from '../addon-devices.ts';
import { readAdapter, readUnlistedAdapters } from './adapters.ts';
import { readGpus } from './gpus.ts';
import { type FileTree, filesUnder, HostFiles } from './host-files.ts';
import type { AddressTable } from './interfaces.ts';
import { addressedInterfaces, withAdapterSettings } from './interfaces.ts';
import { withPortDetails } from './ports.ts';
import { readSerialNumber } from './serial-numbers.ts';
import { readSystem } from './system.ts';

/** Where the host's facts come from. */
export interface HostSource {
  /** The folder that holds sys, proc, dev and etc. */
  root: string;
  /** Files that are on no disk. They take the place of those under `root`. */
  tree?: FileTree;
  addresses(): AddressTable;
}

export const THIS_HOST: HostSource = { root: '/', addresses: networkInterfaces };
const LIBRARY_TIMEOUT_MS = 15_000;
const READ_TIMEOUT_MS = 5000;

async function askLibrary(
  addon: AdapterLister,
): Promise<{ listed: ListedAdapter[] } & Pick<Inventory, 'verbsFailure'>> {
  try {
    return { listed: (await addon.listAdapters()).sort((a, b) => byName(a.name, b.name)) };
  } catch (error) {
    const fromKernel = typeof error === 'object' && error !== null && 'errno' in error && Boolean(error.errno);
    return {
      listed: [],
      verbsFailure: { cause: fromKernel ? 'no-kernel-support' : 'no-library', detail: messageOf(error) },
    };
  }
}

export function addressesOf(source: HostSource): AddressTable {
  try {
    return source.addresses();
  } catch {
    // Some sandboxes forbid the netlink socket that this needs.
    return {};
  }
}

async function within<Result>(
  timeoutMs: number,
  work: (deadline: Promise<undefined>) => Promise<Result>,
): Promise<Result> {
  let timer: NodeJS.Timeout | undefined;
  const deadline = new Promise<undefined>((resolve) => {
    timer = setTimeout(() => resolve(undefined), timeoutMs);
  });
  try {
    return await work(deadline);
  } finally {
    clearTimeout(timer);
  }
}

/** A host without adapters, a verbs library or kernel support has an inventory too, which says so. */
export async function takeInventory(addon: AdapterLister, source: HostSource = THIS_HOST): Promise<Inventory> {
  const answer = await within(LIBRARY_TIMEOUT_MS, (deadline) => Promise.race([askLibrary(addon), deadline]));
  if (!answer) {
    throw new ProblemError({
      kind: 'device',
      code: 'verbs-library-stuck',
      message: `the verbs library did not list its adapters within ${LIBRARY_TIMEOUT_MS / 1000} s.`,
      remedy: 'A driver or its firmware may be stuck: try ibv_devinfo, and look in dmesg.',
    });
  }
  const { listed, verbsFailure } = answer;
  return within(READ_TIMEOUT_MS, async (deadline) => {
    const files = new HostFiles(source.tree ?? filesUnder(source.root), deadline);
    const addressed = addressedInterfaces(addressesOf(source));
    const [system, adapters, unlisted] = await Promise.all([
      readSystem(files, addon.allowedCores()),
      Promise.all(
        listed.map(async (adapter) => withPortDetails(files, await readAdapter(files, adapter, addressed), addressed)),
      ),
      readUnlistedAdapters(files, listed, verbsFailure?.cause !== 'no-library'),
    ]);
    const [interfaces, gpus] = await Promise.all([
      withAdapterSettings(files, addressed, adapters),
      readGpus(files, addon, adapters),
    ]);
    const unlistedAdapters = unlisted.length > 0 ? unlisted : undefined;
    return { ...system, adapters, unlistedAdapters, gpus, verbsFailure, interfaces };
  });
}

/** Under a deadline of its own, so that a slow read costs only its serial number. */
export function withSerialNumbers(inventory: Inventory, source: HostSource): Promise<Inventory> {
  return within(READ_TIMEOUT_MS, async (deadline) => {
    const files = new HostFiles(source.tree ?? filesUnder(source.root), deadline);
    const reading = inventory.adapters.map(async (one) => ({
      ...one,
      serialNumber: await readSerialNumber(files, one.name),
    }));
    return { ...inventory, adapters: await Promise.all(reading) };
  });
}
