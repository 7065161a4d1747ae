// What each collective does, and its bandwidths as nccl-tests defines them.
import { Collective, type CollectiveTraffic } from '../../wire/generated/messages.ts';

/** As the command and records spell them. */
export const collectivesByName = {
  'all-reduce': Collective.COLLECTIVE_ALL_REDUCE,
  'all-gather': Collective.COLLECTIVE_ALL_GATHER,
  'reduce-scatter': Collective.COLLECTIVE_REDUCE_SCATTER,
  'all-to-all': Collective.COLLECTIVE_ALL_TO_ALL,
} as const;

export type CollectiveName = keyof typeof collectivesByName;
export const collectiveNames = Object.keys(collectivesByName) as [CollectiveName, ...CollectiveName[]];

/** As in nccl-tests. */
export const DEFAULT_COLLECTIVE_BYTES = 32 * 2 ** 20;
export const DEFAULT_CHUNK_BYTES = 128 * 1024;
/** With the default chunk, 2 MiB: what 800 Gb/s moves in 20 µs. */
export const DEFAULT_CHUNKS_IN_FLIGHT = 16;

export function nameOfCollective(operation: Collective): CollectiveName {
  return collectiveNames.find((name) => collectivesByName[name] === operation) ?? 'all-reduce';
}

export function isCollective(test: string): test is CollectiveName {
  return Object.hasOwn(collectivesByName, test);
}

export function isRing(name: CollectiveName): boolean {
  return name !== 'all-to-all';
}

/** In each step a rank sends its share of the array. */
export function stepsOf(name: CollectiveName, ranks: number): number {
  return (name === 'all-reduce' ? 2 : 1) * (ranks - 1);
}

/** Equal chunks, rounded up to whole bytes. `chunks` is for each channel and step. */
export function chunkingOf(
  { sizeBytes, chunkBytes, qpsPerFlow }: CollectiveTraffic,
  ranks: number,
): { channels: number; chunks: number; chunkBytes: number } {
  const channels = Math.max(qpsPerFlow, 1);
  const shareBytes = Math.ceil(sizeBytes / ranks / channels);
  const chunks = Math.ceil(shareBytes / (chunkBytes || DEFAULT_CHUNK_BYTES));
  return { channels, chunks, chunkBytes: Math.ceil(shareBytes / chunks) };
}

/** The ranks that one exchanges chunks with, from the next round to the previous one. */
export function peerRanksOf(name: CollectiveName, rank: number, ranks: number): number[] {
  const distances = isRing(name) && ranks > 2 ? [1, ranks - 1] : Array.from({ length: ranks - 1 }, (_, at) => at + 1);
  return distances.map((distance) => (rank + distance) % ranks);
}

export function bandwidthsOf(
  name: CollectiveName,
  sizeBytes: number,
  ranks: number,
  timeNs: number,
): { algorithmGbps: number; busGbps: number } {
  const algorithmGbps = (sizeBytes * 8) / timeNs;
  return { algorithmGbps, busGbps: (algorithmGbps * stepsOf(name, ranks)) / ranks };
}
