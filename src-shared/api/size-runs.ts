// Apart from the calls' schemas, which pages must not load.

/** A size's run is not in the history, so pages ask for it by its sweep. */
export const sizeRunId = (sweepId: string, sizeBytes: number): string => `${sweepId}~${sizeBytes}`;

export function sizeInRunId(id: string): { sweepId: string; sizeBytes: number } | undefined {
  const [, sweepId, bytes] = /^([^~]+)~(\d+)$/.exec(id) ?? [];
  return sweepId === undefined ? undefined : { sweepId, sizeBytes: Number(bytes) };
}
