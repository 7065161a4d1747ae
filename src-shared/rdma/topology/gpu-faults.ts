// What keeps an adapter from a GPU's memory, or slows it. Doctor, a run's warnings and a failed registration tell these.
import { formatBytes } from '../../common/units.ts';
import type { HostNote } from '../../model/hosts/diagnosis.ts';
import type { Gpu, GpuInventory, GpuKind } from '../../model/hosts/gpus.ts';
import { acsBetween, distanceBetween, distances, sharesSwitch } from './gpu-paths.ts';

/** What a GPU gets without resizable BARs. */
const SMALL_BAR_BYTES = 256 * 2 ** 20;

export const enableRegistration: Record<GpuKind, string> = {
  cuda: "Load nvidia_peermem (modprobe nvidia_peermem), or use NVIDIA's open kernel module with Linux 5.12 and rdma-core 34 or later.",
  rocm: "Use Linux 5.12 and rdma-core 34 or later with a recent ROCm, or install amdgpu's DKMS module after OFED, which gives it peer memory.",
};
export const ENLARGE_BAR = "Turn on resizable BARs and decoding above 4 GiB in the host's firmware.";

/** Undefined if the host shows nothing against it. The GPU's library has the last word. */
export function whyNoDmaBuf(host: GpuInventory, adapter: string, kind: GpuKind): string | undefined {
  if (kind === 'cuda' && host.nvidiaDriver?.isOpen === false)
    return "NVIDIA's proprietary kernel module exports no dma-buf";
  return host.adapters[adapter]?.takesDmaBuf === false ? 'its driver or verbs library takes no dma-buf' : undefined;
}

/** What slows the path. Each message reads on from the host's name. */
export function slowPathFaults(host: GpuInventory, device: string, gpu: Gpu): HostNote[] {
  const adapter = host.adapters[device];
  if (!adapter) return [];
  const faults: HostNote[] = [];
  const add = (
    code: HostNote['code'],
    message: string,
    remedy: string,
    severity: HostNote['severity'] = 'warning',
  ): void => void faults.push({ code, severity, device, message, remedy });
  const acs = acsBetween(host, adapter, gpu);
  if (acs?.state === 'redirects') {
    add(
      'gpu-acs',
      `${device} reaches its GPU by way of the processor, because ACS on their PCIe switch redirects traffic between peers.`,
      "Turn ACS off in the host's firmware, or on the switch's ports with setpci. A virtual machine needs it, and needs ATS on the adapter instead.",
    );
  }
  if (adapter.iommu === 'translates') {
    add(
      'gpu-iommu',
      `${device} is behind an IOMMU that translates its addresses, which slows or stops traffic to a GPU.`,
      'Boot with iommu=pt, or with the IOMMU off.',
    );
  }
  const distance = distanceBetween(adapter, gpu);
  if (!sharesSwitch(distance)) {
    // Many hosts have no PCIe switch at all, and a virtual machine may hide those that there are.
    const othersAreNear = Object.values(host.adapters).some((place) =>
      host.devices.some((one) => sharesSwitch(distanceBetween(place, one))),
    );
    add(
      'gpu-far',
      `${device} reaches its GPU across ${distances[distance]} (${distance}), which is slower than through a PCIe switch.`,
      'Use a GPU and an adapter that share a switch. If they should, look for a GPU that is missing from nvidia-smi or rocm-smi.',
      distance === 'SYS' || othersAreNear ? 'warning' : 'note',
    );
  }
  if (gpu.lanes && gpu.maxLanes && gpu.lanes < gpu.maxLanes) {
    const message = `${device} has a GPU, ${gpu.address}, whose PCIe link has ${gpu.lanes} of its ${gpu.maxLanes} lanes.`;
    add('gpu-link-narrow', message, 'Reseat the GPU, or check that its slot has that many lanes.');
  }
  return faults;
}

/** What stops the GPU's memory from being registered. */
export function registrationFaults(host: GpuInventory, device: string, { kind, barBytes }: Gpu): HostNote[] {
  const faults: HostNote[] = [];
  const noDmaBuf = whyNoDmaBuf(host, device, kind);
  if (noDmaBuf && !host.peerMemory[kind]) {
    const message = `${device} cannot register GPU memory: ${noDmaBuf}, and no peer-memory module is loaded.`;
    faults.push({
      code: 'gpu-no-registration',
      severity: 'warning',
      device,
      message,
      remedy: enableRegistration[kind],
    });
  }
  if (barBytes !== undefined && barBytes <= SMALL_BAR_BYTES) {
    const message = `${device} can reach at most ${formatBytes(barBytes)} of its GPU's memory at a time, which is the size of BAR1.`;
    faults.push({ code: 'gpu-small-bar', severity: 'warning', device, message, remedy: ENLARGE_BAR });
  }
  return faults;
}
