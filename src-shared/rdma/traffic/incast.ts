// Which sources burst into which sink, and when; and how long each burst took.

import { deriveSeed } from '../../common/seeds.ts';
import {
  ArrivalTimeDistributionType,
  type Burst,
  type BurstParts,
  type PatternPlan,
} from '../../wire/generated/messages.ts';
import { Histogram } from './histogram.ts';
import { type Timeline, timelineOf } from './timeline.ts';
import { isWrite } from './traits.ts';

export function isWriteIncast({ incast, operations }: PatternPlan): boolean {
  return incast !== null && operations.some(({ op }) => isWrite(op));
}

/** Every burst of the pattern, in order. All its members get the same bursts from the same seed. */
export function* burstsOf(pattern: PatternPlan, seed: number): Generator<Burst, void> {
  const { incast, openLoop, batch, patternId } = pattern;
  if (!incast) return;
  const { sinkIds: sinks, sourceIds: sources, degree, restNs } = incast;
  // An initiator takes part in only some cycles, and the load is each initiator's. A lone sink never sends.
  const initiators = isWriteIncast(pattern) ? sources.filter((id) => sinks.some((sink) => sink !== id)) : sinks;
  const meanGapNs = restNs || ((openLoop?.meanIntervalNs ?? 0) * batch * degree) / initiators.length;
  const arrivals = restNs ? undefined : openLoop?.arrivals;
  const gapNs = (cycle: number): number => {
    const fraction = deriveSeed(seed, patternId, cycle) / 2 ** 32;
    if (arrivals === ArrivalTimeDistributionType.ARRIVAL_TIME_DISTRIBUTION_UNIFORM) return 2 * meanGapNs * fraction;
    if (arrivals === ArrivalTimeDistributionType.ARRIVAL_TIME_DISTRIBUTION_POISSON) {
      return -meanGapNs * Math.log(1 - fraction);
    }
    return meanGapNs;
  };
  const turns = sinks.map((sinkId) => ({ sinkId, others: sources.filter((id) => id !== sinkId), next: 0 }));
  const { postingNs } = timelineOf(pattern);
  for (let cycle = 0, dueNs = 0, fractionNs = 0; meanGapNs > 0 && dueNs < postingNs; cycle++) {
    const turn = turns[cycle % turns.length];
    if (!turn) return;
    const sourceIds = Array.from({ length: degree }, () => turn.others[turn.next++ % turn.others.length] ?? -1);
    yield { cycle, dueNs, sinkId: turn.sinkId, sourceIds };
    // Whole and fractional nanoseconds are kept apart, or rounding would let in a burst that is due at the very end.
    const stepNs = fractionNs + gapNs(cycle);
    dueNs += Math.round(stepNs);
    fractionNs = stepNs - Math.round(stepNs);
  }
}

/** Hands out a schedule's bursts a stretch at a time. */
export function burstsUntil(schedule: Iterator<Burst, void>): (untilNs: number) => Burst[] {
  let next = schedule.next();
  return (untilNs) => {
    const bursts: Burst[] = [];
    for (; !next.done && next.value.dueNs < untilNs; next = schedule.next()) bursts.push(next.value);
    return bursts;
  };
}

/** One incast burst, from the instant when it was due until its last batch completed. */
export interface BurstResult {
  cycle: number;
  /** From the run's start instant. */
  dueNs: number;
  tookNs: number;
}

// A source that stops early leaves bursts that never finish.
const MOST_UNFINISHED_BURSTS = 1 << 20;

/** Joins the sources' parts into whole bursts. Only those due inside the window count. */
export class BurstTimes {
  readonly histogram = new Histogram();
  private readonly unfinished = new Map<number, { parts: number; tookNs: number }>();
  private readonly timeline: Timeline;
  private readonly degree: number;

  constructor(pattern: PatternPlan) {
    this.timeline = timelineOf(pattern);
    this.degree = pattern.incast?.degree ?? 0;
  }

  add(parts: BurstParts): BurstResult[] {
    const { delayNs, bufferNs, windowNs } = this.timeline;
    const finished: BurstResult[] = [];
    parts.cycle.forEach((cycle, index) => {
      const dueNs = parts.dueNs[index] ?? 0;
      if (dueNs < bufferNs || dueNs >= bufferNs + windowNs) return;
      const burst = this.unfinished.get(cycle) ?? { parts: 0, tookNs: 0 };
      burst.parts++;
      burst.tookNs = Math.max(burst.tookNs, parts.tookNs[index] ?? 0);
      if (burst.parts < this.degree) {
        if (this.unfinished.size < MOST_UNFINISHED_BURSTS) this.unfinished.set(cycle, burst);
        return;
      }
      this.unfinished.delete(cycle);
      this.histogram.record(burst.tookNs);
      finished.push({ cycle, dueNs: delayNs + dueNs, tookNs: burst.tookNs });
    });
    return finished;
  }
}
