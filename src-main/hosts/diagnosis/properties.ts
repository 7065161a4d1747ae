// An inventory's facts in words, leaving out what is bound to differ between hosts, such as addresses.

import { counted, formatBytes, formatGbps } from '../../../src-shared/common/units.ts';
import type { Adapter, Inventory, NetworkInterface, Port } from '../../../src-shared/model/hosts/inventory.ts';
import { formatPkey } from '../../../src-shared/rdma/choice/pkeys.ts';
import { formatPcie } from '../../../src-shared/rdma/choice/rates.ts';

/** A value is undefined where the host does not show it. */
export type Properties = Record<string, string | undefined>;

function priorities(list: readonly number[] | undefined): string | undefined {
  if (list === undefined) return undefined;
  return list.length === 8 ? 'all priorities' : list.length === 0 ? 'off' : `priority ${list.join(',')}`;
}

export function systemProperties(inventory: Inventory): Properties {
  const { lockedMemoryLimitBytes: limitBytes, lockedMemoryLimitLifted, cpuLimit, memoryLimitBytes } = inventory;
  const lifted = lockedMemoryLimitLifted ? ' (lifted by CAP_IPC_LOCK)' : '';
  return {
    OS: inventory.os,
    kernel: inventory.kernel,
    cores: String(inventory.cores.length),
    'CPU limit': cpuLimit === undefined ? undefined : counted(cpuLimit, 'core'),
    'memory limit': memoryLimitBytes === undefined ? undefined : formatBytes(memoryLimitBytes),
    'CPU governor': inventory.cpuGovernors?.join(', '),
    'locked memory': limitBytes === null ? 'unlimited' : `${formatBytes(limitBytes)}${lifted}`,
  };
}

export function adapterProperties({ driver, board, firmware, pcie, numaNode }: Adapter): Properties {
  return {
    driver,
    board,
    firmware: firmware || undefined,
    PCIe: pcie && `${formatPcie(pcie.current)}${pcie.bridge ? ` behind ${formatPcie(pcie.bridge)}` : ''}`,
    'NUMA node': numaNode?.toString(),
  };
}

export function portProperties(port: Port, link: NetworkInterface | undefined): Properties {
  const layer = port.linkLayer === 'infiniband' ? 'InfiniBand' : 'Ethernet';
  if (port.inOtherNamespace) return { state: 'in another namespace', link: layer };
  if (port.state !== 'active') return { state: port.state, link: layer };
  return {
    state: port.state,
    link: layer,
    rate: port.rateGbps === undefined ? undefined : formatGbps(port.rateGbps),
    bond:
      port.bondMembers &&
      `${port.bondMembers.filter(({ state }) => state === 'active').length} of ${port.bondMembers.length} links`,
    P_Keys: port.pkeys
      ?.map(({ key }) => formatPkey(key))
      .sort()
      .join(' '),
    MTU: String(port.activeMtuBytes),
    'interface MTU': link?.mtuBytes?.toString(),
    PFC: priorities(link?.pfcPriorities),
    ECN: priorities(link?.ecnPriorities),
    trust: link?.trust,
  };
}
