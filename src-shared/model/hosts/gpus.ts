// A host's GPUs, and what decides whether its adapters can reach their memory. It is all read without the vendors'
// libraries, and an optional field is absent where the host does not show it.

export type GpuKind = 'cuda' | 'rocm';

export const gpuVendors: Record<GpuKind, { vendor: string; library: string; tool: string; visibility: string }> = {
  cuda: { vendor: 'NVIDIA', library: 'CUDA', tool: 'nvidia-smi', visibility: 'CUDA_VISIBLE_DEVICES' },
  rocm: { vendor: 'AMD', library: 'ROCm', tool: 'rocm-smi', visibility: 'ROCR_VISIBLE_DEVICES' },
};

/** Where a device sits in the PCIe tree. */
export interface PciPlace {
  /** The host bridge, such as pci0000:10, then the address of each bridge below it, and last the device's own. */
  path: string[];
  numaNode?: number;
}

export interface Gpu extends PciPlace {
  kind: GpuKind;
  address: string;
  model?: string;
  /** The window through which other devices reach its memory. NVIDIA calls it BAR1. */
  barBytes?: number;
  /** Of its link. The link's speed says nothing, since an idle GPU lowers it. */
  lanes?: number;
  maxLanes?: number;
  iommuGroup?: number;
}

export interface AdapterPlace extends PciPlace {
  /** Whether the IOMMU maps the addresses that the adapter uses. */
  iommu?: 'off' | 'passthrough' | 'translates';
  iommuGroup?: number;
  takesDmaBuf?: boolean;
}

export interface GpuInventory {
  /** Those that have their vendor's driver, in the order of their addresses. */
  devices: Gpu[];
  /** By name. */
  adapters: Record<string, AdapterPlace>;
  /** By address: whether a bridge's ACS sends traffic between peers up to the processor. Only root can read it. */
  acsRedirects: Record<string, boolean>;
  /** The peer-memory module that is loaded for each kind. */
  peerMemory: Partial<Record<GpuKind, string>>;
  /** Only NVIDIA's open kernel module exports a dma-buf. */
  nvidiaDriver?: { version: string; isOpen: boolean };
}
