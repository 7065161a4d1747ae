import { entryOf, sumOf } from '../../../src-shared/common/collections.ts';
import { NS_PER_SECOND } from '../../../src-shared/common/duration.ts';
import { ALIGNMENT_NS, WHOLE_SECOND_NS } from '../../../src-shared/model/runs/live-series.ts';
import type { Totals } from '../../../src-shared/model/runs/record.ts';
import type { Interval } from '../../../src-shared/wire/generated/messages.ts';

type Second = NonNullable<Totals['worstSecond']> & { members: number };

// Far longer than a follower may be silent.
const OPEN_SECONDS = 30;

function worse(a: Second | undefined, b: Second): Second {
  if (!a) return b;
  if (a.members !== b.members) return a.members > b.members ? a : b;
  return b.gbps < a.gbps || (b.gbps === a.gbps && b.startNs < a.startNs) ? b : a;
}

/** Finds a group's slowest second among those that all of its members cover whole, in constant memory. */
export class WorstSecond {
  private readonly open = new Map<number, Second>();
  private originNs: number | undefined;
  private worstClosed: Second | undefined;

  /** Takes one member's interval from inside its window. */
  add({ startNs, lengthNs, tallies }: Interval): void {
    if (lengthNs < WHOLE_SECOND_NS) return;
    this.originNs ??= startNs;
    const offset = (startNs - this.originNs) / NS_PER_SECOND;
    const index = Math.round(offset);
    if (Math.abs(offset - index) > ALIGNMENT_NS / NS_PER_SECOND) return;
    const second = entryOf(this.open, index, () => ({ startNs, gbps: 0, opsPerSecond: 0, members: 0 }));
    second.gbps += (sumOf(tallies, ({ operations, sizeBytes }) => operations * sizeBytes) * 8) / lengthNs;
    second.opsPerSecond += (sumOf(tallies, ({ operations }) => operations) * NS_PER_SECOND) / lengthNs;
    second.members++;
    for (const [oldIndex, old] of this.open) {
      if (oldIndex >= index - OPEN_SECONDS) break;
      this.worstClosed = worse(this.worstClosed, old);
      this.open.delete(oldIndex);
    }
  }

  among(memberCount: number): Totals['worstSecond'] {
    const worst = [...this.open.values()].reduce<Second | undefined>(worse, this.worstClosed);
    if (worst?.members !== memberCount) return null;
    return { startNs: worst.startNs, gbps: worst.gbps, opsPerSecond: worst.opsPerSecond };
  }
}
