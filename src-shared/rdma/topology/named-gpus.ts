// An experiment's `gpu` field: "3", "0000:1b:00.0", or a list such as "mlx5_0=1,mlx5_1=0".

const ENTRY = /^(?:([\w.-]+)\s*=\s*)?(\d{1,3}|(?:[0-9a-f]{4,8}:)?[0-9a-f]{2}:[0-9a-f]{2}\.[0-7])$/i;

export interface NamedGpu {
  /** Undefined where it is for every adapter that no other entry names. */
  adapter?: string;
  /** Its number, or its PCI address as sysfs writes it. */
  gpu: number | string;
}

/** GPU libraries write addresses in capitals, and nvidia-smi with a longer domain. */
export function plainPciAddress(address: string): string {
  const whole = address.split(':').length === 2 ? `0000:${address}` : address;
  return whole.toLowerCase().replace(/^0+(?=[0-9a-f]{4}:)/, '');
}

/** Undefined if the text is no such list. */
export function readNamedGpus(text: string): NamedGpu[] | undefined {
  const entries: NamedGpu[] = [];
  for (const part of text === '' ? [] : text.split(',')) {
    const [, adapter, gpu] = ENTRY.exec(part.trim()) ?? [];
    if (gpu === undefined || entries.some((one) => one.adapter === adapter)) return undefined;
    entries.push({ adapter, gpu: gpu.includes(':') ? plainPciAddress(gpu) : Number(gpu) });
  }
  return entries;
}

export function gpuNamedFor(text: string, adapter: string): NamedGpu['gpu'] | undefined {
  const entries = readNamedGpus(text) ?? [];
  return (entries.find((one) => one.adapter === adapter) ?? entries.find((one) => one.adapter === undefined))?.gpu;
}
