// What a record sent, in the few words that a line of the history has room for.

import type { TrafficHeading } from '../model/records.ts';
import type { RunRecord } from '../model/runs/record.ts';
import { collectiveLabel } from './collective-facts.ts';
import { sizeLabel } from './size-table.ts';

/** A distribution may have thousands of sizes. */
const MOST_SIZES = 64;

export function joinedTraffic(parts: readonly (TrafficHeading | undefined)[]): TrafficHeading {
  const sizes = [...new Set(parts.flatMap((part) => part?.sizesBytes ?? []))].sort((a, b) => a - b);
  return {
    operations: [...new Set(parts.flatMap((part) => part?.operations ?? []))],
    sizesBytes: sizes.filter((_, index) => index < MOST_SIZES || index === sizes.length - 1),
  };
}

export function trafficOfRun({ patterns }: Pick<RunRecord, 'patterns'>): TrafficHeading {
  const sent = patterns.flatMap(({ collective, byOperation }): { operation: string; sizeBytes: number }[] =>
    collective ? [{ operation: collectiveLabel(collective.operation), sizeBytes: collective.sizeBytes }] : byOperation,
  );
  return joinedTraffic(sent.map(({ operation, sizeBytes }) => ({ operations: [operation], sizesBytes: [sizeBytes] })));
}

/** "64 KiB", "1 KiB, 4 KiB" or "2 B to 8 MiB". */
export function sizesInWords({ sizesBytes }: TrafficHeading): string {
  const labels = sizesBytes.map(sizeLabel);
  return labels.length > 2 ? `${labels[0]} to ${labels.at(-1)}` : labels.join(', ');
}
