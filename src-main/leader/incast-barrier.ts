// The leader's part in incasts: grants WRITE bursts ahead of time, and joins every burst's parts.
import { entryOf } from '../../src-shared/common/collections.ts';
import { formatNs } from '../../src-shared/common/units.ts';
import type { Problem } from '../../src-shared/model/problem.ts';
import { type BurstResult, BurstTimes, burstsOf, burstsUntil } from '../../src-shared/rdma/traffic/incast.ts';
import type {
  Burst,
  BurstParts,
  FollowerDetail,
  FollowerPlan,
  HistogramData,
} from '../../src-shared/wire/generated/messages.ts';
import { worstPairNs } from './start-instant.ts';

interface Incast {
  schedule: (untilNs: number) => Burst[];
  /** Drawn from the schedule for another source, and not yet fetched by this one. */
  owed: Map<number, Burst[]>;
  times: BurstTimes;
  skewsNs: number[];
}

export class IncastBarrier {
  private readonly incasts = new Map<number, Incast>();

  open(parts: readonly FollowerPlan[], seed: number): void {
    for (const part of parts.flatMap(({ patterns }) => patterns)) {
      if (!part.incast || this.incasts.has(part.patternId)) continue;
      const schedule = burstsUntil(burstsOf(part, seed));
      this.incasts.set(part.patternId, { schedule, owed: new Map(), times: new BurstTimes(part), skewsNs: [] });
    }
  }

  grant(followerId: number, patternId: number, untilNs: number): Burst[] {
    const incast = this.incasts.get(patternId);
    if (!incast) return [];
    for (const burst of incast.schedule(untilNs)) {
      for (const sourceId of burst.sourceIds) {
        entryOf(incast.owed, sourceId, () => []).push(burst);
      }
    }
    return incast.owed.get(followerId)?.splice(0) ?? [];
  }

  finish(patternId: number, parts: BurstParts): BurstResult[] {
    return this.incasts.get(patternId)?.times.add(parts) ?? [];
  }

  noteSkews({ patterns }: FollowerDetail): void {
    for (const { patternId, initiates, fabricSkewNs } of patterns) {
      if (initiates) this.incasts.get(patternId)?.skewsNs.push(fabricSkewNs);
    }
  }

  get burstTimes(): Record<string, HistogramData> {
    return Object.fromEntries([...this.incasts].map(([id, { times }]) => [id, times.histogram.toData()]));
  }

  get warnings(): Problem[] {
    return [...this.incasts].flatMap(([patternId, { times, skewsNs }]): Problem[] => {
      const burstNs = times.histogram.summary()?.p50Ns;
      const skewNs = worstPairNs(skewsNs);
      if (burstNs === undefined || skewNs <= burstNs) return [];
      const message = `The sources of pattern ${patternId} may have been up to ${formatNs(skewNs)} apart, and a burst lasts ${formatNs(burstNs)}, so they may not have collided.`;
      return [{ kind: 'measurement', code: 'incast-skew', message, remedy: 'Use larger batches or messages.' }];
    });
  }
}
