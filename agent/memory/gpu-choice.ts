// Which GPU holds a follower's buffers.
import { listSome } from '../../src-shared/common/many-hosts.ts';
import { settlesWithin } from '../../src-shared/common/waiting.ts';
import { type Gpu, type GpuKind, gpuVendors } from '../../src-shared/model/hosts/gpus.ts';
import { type Problem, ProblemError } from '../../src-shared/model/problem.ts';
import { slowPathFaults } from '../../src-shared/rdma/topology/gpu-faults.ts';
import { type Distance, distanceBetween, nearestGpu } from '../../src-shared/rdma/topology/gpu-paths.ts';
import { gpuNamedFor, plainPciAddress } from '../../src-shared/rdma/topology/named-gpus.ts';
import { type GpuPlan, type GpuRegistration, MemoryKind } from '../../src-shared/wire/generated/messages.ts';
import type { Addon } from '../addon.ts';
import { explained } from '../call-errors.ts';
import type { Port } from '../connect/port.ts';

/** Without persistence mode, a driver takes seconds to wake each GPU. */
const DRIVER_START_MS = 120_000;
const REMEDIES: Record<GpuKind, string> = {
  cuda: 'Check that nvidia-smi works there. VERBSLAB_LIBCUDA names a libcuda.so.1 that the loader does not find.',
  rocm: 'Check that rocminfo works there. VERBSLAB_LIBHIP names a libamdhip64.so that the loader does not find.',
};

export interface ChosenGpu {
  kind: GpuKind;
  ordinal: number;
  address: string;
  name: string;
  registration: GpuRegistration;
  /** Both are absent where sysfs does not show where the two are. */
  place?: Gpu;
  distance?: Distance;
  warnings: Problem[];
}

type Usable = Pick<ChosenGpu, 'ordinal' | 'address' | 'name'>;

/** In the order of their addresses, which is how nvidia-smi numbers them. */
async function usableGpus(addon: Pick<Addon, 'listGpus'>, kind: GpuKind): Promise<Usable[]> {
  const listing = addon.listGpus(kind);
  if (!(await settlesWithin(listing, DRIVER_START_MS))) {
    const message = `got no list of GPUs from ${gpuVendors[kind].library} within ${DRIVER_START_MS / 1000} s.`;
    const remedy = 'The driver may be stuck: look in the kernel log (dmesg).';
    throw new ProblemError({ kind: 'device', code: 'gpu-driver-stuck', message, remedy });
  }
  const listed = await listing.catch(
    explained((error) => ({
      kind: 'device',
      code: 'no-gpu-library',
      message: `cannot use ${gpuVendors[kind].library}: ${error.message}.`,
      remedy: REMEDIES[kind],
    })),
  );
  return listed
    .map(({ address, name }, ordinal) => ({ ordinal, name, address: plainPciAddress(address) }))
    .sort((a, b) => a.address.localeCompare(b.address));
}

function namedOf(usable: readonly Usable[], named: number | string): Usable {
  const gpu = typeof named === 'number' ? usable[named] : usable.find(({ address }) => address === named);
  if (gpu) return gpu;
  const names = usable.map(({ address }, number) => `${number} (${address})`);
  throw new ProblemError({
    kind: 'device',
    code: 'no-such-gpu',
    message: `has no GPU ${named} that it may use. It has ${listSome(names, 8)}.`,
    remedy: 'Name one of those, or none, so that each adapter takes its nearest.',
  });
}

export async function chooseGpu(
  addon: Pick<Addon, 'listGpus'>,
  { choice: { device, linkLayer }, inventory }: Pick<Port, 'choice' | 'inventory'>,
  plan: GpuPlan,
): Promise<ChosenGpu> {
  const kind = plan.kind === MemoryKind.MEMORY_ROCM ? 'rocm' : 'cuda';
  if (linkLayer === 'tcp') {
    const message = `is on the tcp device, which has no GPU memory, and the experiment asks for ${gpuVendors[kind].library} memory.`;
    throw new ProblemError({
      kind: 'device',
      code: 'gpu-memory-on-tcp',
      message,
      remedy: 'Use an RDMA adapter, or host memory.',
    });
  }
  const usable = await usableGpus(addon, kind);
  const present = inventory.gpus?.devices.filter((gpu) => gpu.kind === kind) ?? [];
  const [first] = usable;
  if (!first) {
    throw new ProblemError({
      kind: 'device',
      code: 'no-gpu',
      message: `has no ${gpuVendors[kind].vendor} GPU${present.length > 0 ? ` that it may use, though the host has ${present.length}` : ''}.`,
      remedy: `Give the job or container its GPUs, and check ${gpuVendors[kind].visibility}. Or use host memory.`,
    });
  }
  const named = gpuNamedFor(plan.gpu, device);
  const allowed = present.filter((gpu) => usable.some(({ address }) => address === gpu.address));
  const nearest = nearestGpu(inventory, device, allowed);
  const gpu = namedOf(usable, named ?? nearest?.address ?? first.address);
  const place = present.find(({ address }) => address === gpu.address);
  const adapter = inventory.gpus?.adapters[device];
  const distance = adapter && place && distanceBetween(adapter, place);

  const faults = inventory.gpus && place ? slowPathFaults(inventory.gpus, device, place) : [];
  const warnings = faults
    .filter(({ severity }) => severity === 'warning')
    .map(({ code, message, remedy }): Problem => ({ kind: 'device', code, message, remedy }));
  const best = nearestGpu(inventory, device, present);
  const remedy = `Give the job or container all the GPUs, and check ${gpuVendors[kind].visibility}.`;
  if (named === undefined && adapter && best && distanceBetween(adapter, best) !== distance) {
    const message = `may not use the GPU that is nearest to ${device}, ${best.address}, so it took ${gpu.address}.`;
    warnings.push({ kind: 'device', code: 'gpu-not-nearest', message, remedy });
  } else if (named === undefined && !nearest && usable.length > 1) {
    const message = `does not show which GPU is nearest to ${device}, so it took the first, ${gpu.address}.`;
    warnings.push({ kind: 'device', code: 'gpu-not-nearest', message, remedy: 'Name the GPU to use.' });
  }
  return { kind, ...gpu, registration: plan.registration, place, distance, warnings };
}
