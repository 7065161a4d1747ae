// Which kind of memory each follower's buffers are in.
import {
  type BufferMemory,
  type GpuPlan,
  MemoryKind,
  type PatternPlan,
} from '../../src-shared/wire/generated/messages.ts';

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
