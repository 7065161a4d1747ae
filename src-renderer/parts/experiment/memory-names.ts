import type { MemoryName } from '../../../src-shared/model/buffer-settings.ts';

export const memoryLabels: Record<MemoryName, string> = {
  host: 'Host memory',
  cuda: 'NVIDIA GPU (CUDA)',
  rocm: 'AMD GPU (ROCm)',
};

export const memoryOptions = Object.entries(memoryLabels).map(([value, label]) => ({
  value: value as MemoryName,
  label,
}));
