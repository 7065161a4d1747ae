// Buffers, protection domains and memory regions, as the memory policy asks.

import { formatBytes } from '../../src-shared/common/units.ts';
import type { FabricChoice, Inventory } from '../../src-shared/model/hosts/inventory.ts';
import { ProblemError } from '../../src-shared/model/problem.ts';
import { memoryShortage } from '../../src-shared/rdma/traffic/memory-shortage.ts';
import {
  type GpuUse,
  type MemoryResourcePolicy,
  PdAllocationPolicy,
  QpMrMapping,
} from '../../src-shared/wire/generated/messages.ts';
import type { Device, RegionKeys } from '../addon.ts';
import { creationProblem, explained, registrationProblem } from '../call-errors.ts';
import type { ChosenGpu } from './gpu-choice.ts';
import { allocateOnGpu, registerOnGpu } from './gpu-regions.ts';

/** One queue pair's share. */
export interface Memory {
  domain: number;
  address: number;
  keys: RegionKeys[];
}

export interface MemoryTotals {
  protectionDomains: number;
  memoryRegions: number;
  bufferBytes: number;
  gpu: GpuUse | null;
}

interface Span {
  domain: number;
  offset: number;
  bytes: number;
}

type Owner = { device: Device; choice: FabricChoice; inventory: Inventory };

function allocateOnHost({ device, choice, inventory }: Owner, bytes: number, availableBytes: number): Promise<number> {
  const room = { availableBytes, limitBytes: inventory.memoryLimitBytes };
  const shortage = memoryShortage({ bufferBytes: bytes, followers: 1 }, room);
  if (shortage) throw new ProblemError(shortage);
  return device.allocateBuffer({ bytes, numaNode: choice.numaNode }).catch(
    explained((error) => ({
      kind: 'resources',
      code: 'buffer-not-allocated',
      message: `could not allocate ${formatBytes(bytes)}: ${error.message}.`,
    })),
  );
}

/**
 * `needs` lists each pattern's queue pairs together, so that a domain's buffers are one stretch of memory. Those
 * with `sharesDomain` are in one PD whatever the policy, as the QPs of an SRQ must be.
 */
export async function provideMemory(
  port: Owner,
  needs: readonly { patternId: number; bytes: number; sharesDomain?: boolean }[],
  policy: MemoryResourcePolicy | null,
  {
    relaxedOrdering,
    atomics,
    availableBytes,
    gpu,
  }: { relaxedOrdering: boolean; atomics?: boolean; availableBytes: number; gpu?: ChosenGpu },
): Promise<{ shares: Memory[]; totals: MemoryTotals }> {
  const { device, inventory } = port;
  const shared = policy?.qpMrMapping === QpMrMapping.QP_USES_MRS_IN_PD;
  const regionsPerSpan = (shared ? policy?.numMrsPerPd : policy?.numMrsPerQp) || 1;
  const spans: Span[] = [];
  let domains = 0;
  let bufferBytes = 0;
  const places = needs.map(({ patternId, bytes, sharesDomain }, index) => {
    const joinsLastDomain =
      index > 0 &&
      (policy?.pdAllocationPolicy === PdAllocationPolicy.PD_PER_FOLLOWER ||
        ((sharesDomain === true || policy?.pdAllocationPolicy === PdAllocationPolicy.PD_PER_TRAFFIC_PATTERN) &&
          patternId === needs[index - 1]?.patternId));
    if (!joinsLastDomain) domains++;
    const last = spans.at(-1);
    if (last && shared && joinsLastDomain) last.bytes += bytes;
    else spans.push({ domain: domains - 1, offset: bufferBytes, bytes });
    bufferBytes += bytes;
    return { domain: domains - 1, offset: bufferBytes - bytes, span: spans.length - 1 };
  });

  const base = await (gpu
    ? allocateOnGpu(device, gpu, bufferBytes)
    : allocateOnHost(port, bufferBytes, availableBytes));
  const firstDomain = await device
    .allocateDomains(domains)
    .catch(explained((error) => creationProblem(error, 'protection domains', domains, inventory)));
  const requests = spans.flatMap(({ domain, offset, bytes }) =>
    Array.from({ length: regionsPerSpan }, () => ({
      domain: firstDomain + domain,
      address: base + offset,
      bytes,
      relaxedOrdering,
      atomics,
    })),
  );
  const { keys, gpu: gpuUse } = gpu
    ? await registerOnGpu(port, gpu, requests, bufferBytes)
    : {
        gpu: null,
        // The kernel counts a page once for each region that covers it.
        keys: await device
          .registerRegions(requests)
          .catch(explained((error) => registrationProblem(error, bufferBytes * regionsPerSpan, inventory))),
      };
  const keysBySpan = spans.map((_span, index) => keys.slice(index * regionsPerSpan, (index + 1) * regionsPerSpan));
  return {
    shares: places.map(({ domain, offset, span }) => ({
      domain: firstDomain + domain,
      address: base + offset,
      keys: keysBySpan[span] ?? [],
    })),
    totals: { protectionDomains: domains, memoryRegions: keys.length, bufferBytes, gpu: gpuUse },
  };
}
