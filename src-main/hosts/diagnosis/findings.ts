// What is amiss on one host, judged from its inventory alone.

import { listSome } from '../../../src-shared/common/many-hosts.ts';
import { counted, formatBytes, formatGbps } from '../../../src-shared/common/units.ts';
import type { HostNote } from '../../../src-shared/model/hosts/diagnosis.ts';
import type { Adapter, Inventory, PcieLink, Port } from '../../../src-shared/model/hosts/inventory.ts';
import { isLinkLocal } from '../../../src-shared/rdma/choice/addresses.ts';
import {
  adapterFault,
  interfaceNamed,
  isUsable,
  noAdapterFault,
  portFault,
  portName,
  sharedSubnetFault,
  unusableAdapters,
} from '../../../src-shared/rdma/choice/faults.ts';
import { allowedNearCores } from '../../../src-shared/rdma/choice/near-cores.ts';
import { formatPcie, linkPayloadGbps, pcieGbps, pciePayloadGbps } from '../../../src-shared/rdma/choice/rates.ts';

// Distributions' defaults are 64 KiB, 8 MiB and 64 MiB. A limit above this was chosen by someone.
const LOW_LOCKED_MEMORY_BYTES = 64 * 2 ** 20;

/** The fastest slot that most servers have. */
const GEN5_X16: PcieLink = { gigatransfersPerSecond: 32, lanes: 16 };

function* pcieFindings(adapter: Adapter, port: Port): Generator<HostNote> {
  const { pcie } = adapter;
  if (!pcie) return;
  const { current, max = current, bridge, slotMax = GEN5_X16 } = pcie;
  const narrowest = bridge ?? current;
  const degraded = pcieGbps(current) < pcieGbps(max);
  const own = `PCIe at ${formatPcie(current)}${degraded ? ` of a possible ${formatPcie(max)}` : ''}`;
  const fillsSlot = pcieGbps(narrowest) === pcieGbps(slotMax);
  const busGbps = pciePayloadGbps(pcie);
  const linkGbps = linkPayloadGbps(port, undefined, port.activeMtuBytes);
  const reseat = 'Reseat the adapter or move it to a faster slot, and check the slot in the BIOS.';
  if (linkGbps === undefined || busGbps >= linkGbps) {
    if (degraded && !fillsSlot)
      yield { code: 'pcie-degraded', severity: 'note', message: `${adapter.name} runs ${own}.`, remedy: reseat };
    return;
  }
  const carries = `${portName(adapter, port)} could carry ${formatGbps(linkGbps)}`;
  if (fillsSlot && pcieGbps(narrowest) >= pcieGbps(GEN5_X16)) {
    yield {
      code: 'pcie-slot-limit',
      severity: 'note',
      message: `${carries}, but host memory cannot fill it: its slot runs at its full speed, ${formatPcie(narrowest)}, which gives ${formatGbps(busGbps)}.`,
      remedy: 'Nothing is faulty. Judge results from host memory against the lower figure.',
    };
    return;
  }
  const cause = bridge ? `the PCIe bridge ${bridge.address} above it, at ${formatPcie(bridge)}` : own;
  const remedy = fillsSlot ? 'That is all that the slot can do: move the adapter to a faster one.' : reseat;
  yield {
    code: 'pcie-limits-link',
    severity: 'warning',
    message: `${carries}, but is held to ${formatGbps(busGbps)} by ${cause}.`,
    remedy: bridge || degraded ? remedy : "This is the adapter's own limit: judge results against the lower figure.",
  };
}

function* bondFindings(adapter: Adapter, port: Port): Generator<HostNote> {
  const down = port.bondMembers?.filter(({ state }) => state === 'down') ?? [];
  if (down.length === 0) return;
  yield {
    code: 'bond-member-down',
    severity: 'warning',
    message: `${portName(adapter, port)} is the bond ${port.interfaceName}, in which ${down.map(({ name }) => name).join(' and ')} has no link.`,
    remedy: "Check that member's cable, transceiver and switch port.",
  };
}

function* roceFindings(inventory: Inventory, adapter: Adapter, port: Port): Generator<HostNote> {
  const name = portName(adapter, port);
  const link = interfaceNamed(inventory, port.interfaceName);
  const linkName = port.interfaceName ?? 'its interface';
  if (port.gids.every(({ raw }) => isLinkLocal(raw))) {
    yield {
      code: 'link-local-only',
      severity: 'warning',
      message: `${name} has only link-local GIDs, which cross no router and often do not connect.`,
      remedy: `Give ${linkName} an IPv4 or a routable IPv6 address.`,
    };
  }
  for (const gid of port.gids) {
    const fault = sharedSubnetFault(inventory, adapter, port, gid);
    if (fault) yield { severity: 'warning', ...fault };
  }
  if (port.activeMtuBytes < port.maxMtuBytes) {
    const cause = link?.mtuBytes ? `, because ${linkName} has an MTU of ${link.mtuBytes}` : '';
    yield {
      code: 'small-mtu',
      severity: 'note',
      message: `${name} runs at an MTU of ${port.activeMtuBytes} of a possible ${port.maxMtuBytes}${cause}.`,
      remedy: `For full throughput, raise the MTU of ${linkName} and of the switches to 4200 or more.`,
    };
  }
  if (link?.pfcPriorities?.length === 0 && !link.ecnPriorities?.length) {
    yield {
      code: 'no-congestion-control',
      severity: 'note',
      message: `${name} has PFC off${link.ecnPriorities ? ' and ECN off' : ''}, so congestion may drop its packets.`,
      remedy: 'Unless the fabric is meant to be lossy, set up PFC or ECN on the hosts and the switches alike.',
    };
  }
}

function* portFindings(inventory: Inventory, adapter: Adapter, port: Port): Generator<HostNote> {
  const fault = portFault(inventory, adapter, port);
  if (fault) {
    // A pod may see dozens of these, and one note names them all.
    if (!port.inOtherNamespace) yield { severity: 'warning', ...fault };
    return;
  }
  if (port.linkLayer === 'ethernet' && port.gids[0]?.type !== 'iwarp') yield* roceFindings(inventory, adapter, port);
  yield* placementFindings(inventory, adapter, port);
}

function* placementFindings(inventory: Inventory, adapter: Adapter, port: Port): Generator<HostNote> {
  yield* pcieFindings(adapter, port);
  yield* bondFindings(adapter, port);
  if (allowedNearCores(inventory, adapter)?.length === 0) {
    yield {
      code: 'far-cores',
      severity: 'warning',
      message: `${adapter.name} is on NUMA node ${adapter.numaNode}, and this login may use none of that node's cores.`,
      remedy: `Allow some of cores ${adapter.nearCoreList}, or expect more latency and less throughput.`,
    };
  }
}

function* systemFindings(inventory: Inventory): Generator<HostNote> {
  const { lockedMemoryLimitBytes: limitBytes, lockedMemoryLimitLifted, cpuGovernors = [] } = inventory;
  if (limitBytes !== null && limitBytes <= LOW_LOCKED_MEMORY_BYTES && !lockedMemoryLimitLifted) {
    yield {
      code: 'locked-memory',
      severity: 'warning',
      message: `this login's locked-memory limit is ${formatBytes(limitBytes)}, and a run's buffers and queues must fit in it.`,
      remedy: 'Set memlock to unlimited in /etc/security/limits.conf and log in again.',
    };
  }
  const saving = cpuGovernors.filter((governor) => governor !== 'performance');
  if (saving.length > 0) {
    yield {
      code: 'cpu-governor',
      severity: 'warning',
      message: `the CPU governor is ${saving.join(' and ')}, so latency and message rate may vary with the clock.`,
      remedy: 'Run: cpupower frequency-set -g performance.',
    };
  }
}

function* confinementNotes({ adapters, cores, cpuLimit }: Inventory): Generator<HostNote> {
  const foreign = adapters.filter(({ ports }) => ports.some((port) => port.inOtherNamespace)).map(({ name }) => name);
  if (foreign.length > 0) {
    yield {
      code: 'other-namespace',
      severity: 'note',
      message: `some adapters are in other network namespaces, such as the node's or another pod's: ${listSome(foreign, 8)}.`,
      remedy: 'They are passed over, so nothing needs doing.',
    };
  }
  const blind = adapters.filter(({ ports }) => ports.some((port) => port.lacksCounters && !port.inOtherNamespace));
  if (blind.length > 0) {
    yield {
      code: 'no-counters',
      severity: 'note',
      message: `no RDMA counters are visible for ${listSome(
        blind.map(({ name }) => name),
        8,
      )}, so a run may miss retransmits and be unable to check its payload.`,
      remedy:
        "The kernel shows them only in the host's own network namespace. Read them on the node, or use host networking.",
    };
  }
  if (cpuLimit !== undefined && cpuLimit < cores.length) {
    yield {
      code: 'cpu-limit',
      severity: 'note',
      message: `its cgroup allows the time of ${counted(cpuLimit, 'core')}, and stops all its threads while they are over that.`,
      remedy: 'Allow a core for each pattern of each follower, and one more.',
    };
  }
}

/** What bears on a run over this port, apart from addresses and MTUs, of which chooseFabric speaks. */
export function runFindingsFor(inventory: Inventory, adapter: Adapter, port: Port): HostNote[] {
  const findings = [...placementFindings(inventory, adapter, port), ...systemFindings(inventory)];
  return findings.filter(({ severity }) => severity === 'warning');
}

export function findingsFor(inventory: Inventory): HostNote[] {
  const unusable = unusableAdapters(inventory);
  const usable = inventory.adapters.filter(isUsable);
  if (usable.length + unusable.length === 0) {
    return [{ severity: 'warning', ...noAdapterFault(inventory) }];
  }
  const findings: HostNote[] = unusable.map((adapter) => ({ severity: 'warning', ...adapterFault(adapter) }));
  for (const adapter of usable) {
    for (const port of adapter.ports) {
      // A port has each address once for each RoCE version.
      const distinct = new Map([...portFindings(inventory, adapter, port)].map((found) => [found.message, found]));
      findings.push(
        ...[...distinct.values()].map((found) => ({ ...found, device: adapter.name, ibPort: port.number })),
      );
    }
  }
  return [...findings, ...confinementNotes(inventory), ...systemFindings(inventory)];
}
