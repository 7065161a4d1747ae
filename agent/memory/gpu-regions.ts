// Allocates a GPU's memory and registers it, by dma-buf or through a peer-memory module.
import { formatBytes } from '../../src-shared/common/units.ts';
import { gpuVendors } from '../../src-shared/model/hosts/gpus.ts';
import { type Problem, ProblemError } from '../../src-shared/model/problem.ts';
import { ENLARGE_BAR, enableRegistration, whyNoDmaBuf } from '../../src-shared/rdma/topology/gpu-faults.ts';
import { GpuRegistration, type GpuUse } from '../../src-shared/wire/generated/messages.ts';
import type { CallError, Device, RegionKeys } from '../addon.ts';
import { errnoName, explained } from '../call-errors.ts';
import type { Port } from '../connect/port.ts';
import type { ChosenGpu } from './gpu-choice.ts';

type Way = 'dma-buf' | 'peer-memory';

const WAYS: Record<GpuRegistration, Way[]> = {
  [GpuRegistration.REGISTRATION_UNKNOWN]: ['dma-buf', 'peer-memory'],
  [GpuRegistration.REGISTRATION_DMA_BUF]: ['dma-buf'],
  [GpuRegistration.REGISTRATION_PEER_MEMORY]: ['peer-memory'],
};
/** The driver keeps some of BAR1 for itself, and so do other processes. */
const SURELY_FREE_BAR_SHARE = 0.75;

export function allocateOnGpu(device: Device, { kind, ordinal, address }: ChosenGpu, bytes: number): Promise<number> {
  return device.allocateBuffer({ bytes, gpuKind: kind, gpuOrdinal: ordinal }).catch(
    explained((error) => ({
      kind: 'resources',
      code: 'buffer-not-allocated',
      message: `could not allocate ${formatBytes(bytes)} on GPU ${address}: ${error.message}.`,
      remedy: `Look for other work on that GPU with ${gpuVendors[kind].tool}, or use fewer queue pairs or smaller messages.`,
    })),
  );
}

function likelyCause(
  { choice: { device }, inventory: { gpus: host } }: Pick<Port, 'choice' | 'inventory'>,
  { kind, place }: ChosenGpu,
  bytes: number,
  failures: ReadonlyMap<Way, CallError>,
): { cause: string; remedy: string } {
  const dmaBuf = failures.get('dma-buf');
  // An error with no errno came before the kernel was asked.
  const dmaBufIsAbsent = !dmaBuf?.errno || ['ENOTSUP', 'EPROTONOSUPPORT'].includes(errnoName(dmaBuf.errno) ?? '');
  if (dmaBufIsAbsent && !(failures.has('peer-memory') && host?.peerMemory[kind])) {
    const lacks = [
      dmaBuf && ((host && whyNoDmaBuf(host, device, kind)) ?? 'the drivers cannot share a dma-buf'),
      failures.has('peer-memory') && 'no peer-memory module is loaded',
    ];
    return { cause: lacks.filter(Boolean).join(', and '), remedy: enableRegistration[kind] };
  }
  const barBytes = place?.barBytes;
  const isFull = [...failures.values()].some(({ errno }) => errnoName(errno) === 'ENOMEM');
  if (barBytes !== undefined && bytes > SURELY_FREE_BAR_SHARE * barBytes) {
    const remedy = `Use fewer queue pairs or smaller messages. Or: ${ENLARGE_BAR}`;
    return { cause: `the GPU's BAR1 is only ${formatBytes(barBytes)}`, remedy };
  }
  if (host?.adapters[device]?.iommu === 'translates')
    return {
      cause: "the IOMMU translates the adapter's addresses",
      remedy: 'Boot with iommu=pt, or with the IOMMU off.',
    };
  if (isFull) {
    const remedy = `Look for other work on that GPU with ${gpuVendors[kind].tool}, and raise memlock in /etc/security/limits.conf.`;
    return { cause: "the GPU's BAR1 is full, or this login's locked-memory limit is reached", remedy };
  }
  return {
    cause: 'the drivers allow no traffic between this GPU and this adapter',
    remedy: 'Look in the kernel log (dmesg). Consumer GPUs and many virtual machines have no GPUDirect RDMA.',
  };
}

export async function registerOnGpu(
  port: Pick<Port, 'device' | 'choice' | 'inventory'>,
  gpu: ChosenGpu,
  requests: Parameters<Device['registerRegions']>[0],
  bytes: number,
): Promise<{ keys: RegionKeys[]; gpu: GpuUse }> {
  const { kind, address, name, distance = '' } = gpu;
  const failures = new Map<Way, CallError>();
  for (const way of WAYS[gpu.registration]) {
    try {
      const keys = await port.device.registerRegions(requests.map((one) => ({ ...one, dmaBuf: way === 'dma-buf' })));
      return { keys, gpu: { kind, address, name, distance, registration: way } };
    } catch (error) {
      failures.set(way, error as CallError);
    }
  }
  const { cause, remedy } = likelyCause(port, gpu, bytes, failures);
  const tried = [...failures].map(([way, { message }]) => `By ${way}: ${message}.`).join(' ');
  const message = `could not register ${formatBytes(bytes)} of GPU ${address} with ${port.choice.device}, most likely because ${cause}. ${tried}`;
  throw new ProblemError({ kind: 'resources', code: 'gpu-not-registered', message, remedy } satisfies Problem);
}

/** Runs that share an agent set up side by side, so only the last of them puts the variable back. */
const scatter = { users: 0, before: undefined as string | undefined };

/**
 * mlx5 carries a small payload in the completion, and its provider then copies that into the buffer with the CPU, which
 * faults on a GPU's memory. The provider reads this variable as it makes each QP.
 */
export async function withoutScatterToCqe<Result>(makeQps: () => Promise<Result>): Promise<Result> {
  if (scatter.users++ === 0) {
    scatter.before = process.env.MLX5_SCATTER_TO_CQE;
    process.env.MLX5_SCATTER_TO_CQE = '0';
  }
  try {
    return await makeQps();
  } finally {
    if (--scatter.users === 0) {
      if (scatter.before === undefined) delete process.env.MLX5_SCATTER_TO_CQE;
      else process.env.MLX5_SCATTER_TO_CQE = scatter.before;
    }
  }
}
