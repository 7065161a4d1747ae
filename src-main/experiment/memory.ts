// Which kind of memory each follower's buffers are in.
import type { BufferSettings, MemoryName } from '../../src-shared/model/buffer-settings.ts';
import type { Init } from '../../src-shared/wire/codec.ts';
import {
  type BufferMemory,
  type GpuPlan,
  GpuRegistration,
  MemoryKind,
  type PatternPlan,
} from '../../src-shared/wire/generated/messages.ts';

export const memoryKindsByName = {
  host: MemoryKind.MEMORY_HOST,
  cuda: MemoryKind.MEMORY_CUDA,
  rocm: MemoryKind.MEMORY_ROCM,
} as const;

export const registrationsByName = {
  'dma-buf': GpuRegistration.REGISTRATION_DMA_BUF,
  'peer-memory': GpuRegistration.REGISTRATION_PEER_MEMORY,
} as const;

export interface MemorySettings extends BufferSettings {
  targetMemory?: MemoryName;
}

export function namesGpuMemory({ memory = 'host', targetMemory = 'host' }: MemorySettings): boolean {
  return memory !== 'host' || targetMemory !== 'host';
}

/** Undefined for plain host memory, so that naming it gives the same experiment as leaving it out. */
export function memoryFrom(settings: MemorySettings): Init<BufferMemory> | undefined {
  const { memory, targetMemory, gpu, registration } = settings;
  if (!namesGpuMemory(settings) && gpu === undefined && !registration) return undefined;
  return {
    kind: memory && memoryKindsByName[memory],
    targetKind: targetMemory === memory ? undefined : targetMemory && memoryKindsByName[targetMemory],
    gpu,
    registration: registration && registrationsByName[registration],
  };
}

export function isGpu(kind: MemoryKind): boolean {
  return kind === MemoryKind.MEMORY_CUDA || kind === MemoryKind.MEMORY_ROCM;
}

export function usesGpu(memory: BufferMemory | null): boolean {
  return memory !== null && [memory.kind, memory.targetKind, ...memory.followers.map(({ kind }) => kind)].some(isGpu);
}

/** The answering end of a ping-pong posts too, but only in reply. */
export function isOnlyTarget(patterns: readonly PatternPlan[]): boolean {
  const begins = ({ pingPong, queuePairs }: PatternPlan): boolean =>
    pingPong ? pingPong.begins : queuePairs.some(({ isInitiator }) => isInitiator);
  return patterns.length > 0 && !patterns.some(begins);
}

/** Null for host memory, and for a follower that has no buffers. */
export function gpuPlanOf(
  memory: BufferMemory | null,
  followerId: number,
  patterns: readonly PatternPlan[],
): GpuPlan | null {
  if (!memory || patterns.length === 0) return null;
  const own = memory.followers.find((one) => one.followerId === followerId)?.kind;
  const kind = own || (isOnlyTarget(patterns) && memory.targetKind) || memory.kind;
  return isGpu(kind) ? { kind, gpu: memory.gpu, registration: memory.registration } : null;
}
