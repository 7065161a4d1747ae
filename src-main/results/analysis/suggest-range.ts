// The part of a run that is past its warm-up and before its shutdown.

import { leastOf } from '../../../src-shared/common/collections.ts';
import { NS_PER_SECOND } from '../../../src-shared/common/duration.ts';
import { medianOf } from '../../../src-shared/common/statistics.ts';
import { type ExplainedRange, secondsOf } from '../../../src-shared/model/runs/time-range.ts';
import type { StoredRun } from '../history/stored-run.ts';
import { hullOf, type Section, sectionsOf, spanOfPart } from './sections.ts';

const FEWEST_SECTIONS = 5;
// The median absolute deviation of a normal distribution is 1 / 1.4826 of its standard deviation.
const UNUSUAL_DEVIATIONS = 3 * 1.4826;
const LEAST_THROUGHPUT_CHANGE = 0.03;
const LEAST_LATENCY_CHANGE = 0.2;

/** Marks the values that are far from those of the middle half. */
function unusual(values: readonly number[], leastChange: number): boolean[] {
  const quarter = Math.floor(values.length / 4);
  const usual = medianOf(values.slice(quarter, values.length - quarter));
  const distances = values.map((value) => Math.abs(value - usual));
  const limit = Math.max(UNUSUAL_DEVIATIONS * medianOf(distances), leastChange * usual);
  return distances.map((distance) => distance > limit);
}

/** How many sections to leave out at each end: at most a third, so that a long fault is not taken for a warm-up. */
function unsettled(sections: readonly Section[]): [leading: number, trailing: number] {
  if (sections.length < FEWEST_SECTIONS) return [0, 0];
  const measures = new Set(sections.flatMap(({ latencies }) => [...latencies.keys()]));
  const medians = [...measures].map((measure) =>
    sections.map((one) => one.latencies.get(measure)?.summary()?.p50Ns ?? 0),
  );
  const rates = sections.map(({ gbps }) => gbps);
  const marks = [unusual(rates, LEAST_THROUGHPUT_CHANGE), ...medians.map((one) => unusual(one, LEAST_LATENCY_CHANGE))];
  const isOdd = sections.map((_, index) => marks.some((marked) => marked[index]));
  const runOf = (odd: boolean[]) => (odd.indexOf(false) > odd.length / 3 ? 0 : Math.max(0, odd.indexOf(false)));
  return [runOf(isOdd), runOf(isOdd.toReversed())];
}

/** Null where nothing was measured, or no seconds are stored. */
export async function suggestRange(run: StoredRun): Promise<ExplainedRange | null> {
  const { parts, outcome } = run.record;
  if (outcome === 'running' || parts.every(({ source }) => source === 'result')) return null;
  const windows = parts.map(spanOfPart);
  const shared = {
    startNs: -leastOf(windows.map(({ startNs }) => -startNs)),
    endNs: leastOf(windows.map(({ endNs }) => endNs)),
  };
  const hull = hullOf(windows);
  if (shared.endNs - shared.startNs < Math.min(NS_PER_SECOND, (hull.endNs - hull.startNs) / 2)) {
    return { ...hull, notes: ['The initiators were never all measuring at once, so this spans all their windows.'] };
  }
  const [sections = []] = await sectionsOf(run, [{ patternId: null, ...shared }]);
  const [leading, trailing] = unsettled(sections);
  const startNs = sections[leading]?.startNs ?? shared.startNs;
  const endNs = (trailing > 0 && sections.at(-trailing)?.startNs) || shared.endNs;
  const cuts = [
    ...(leading > 0 ? [`the first ${secondsOf(startNs - shared.startNs)} s`] : []),
    ...(trailing > 0 ? [`the last ${secondsOf(shared.endNs - endNs)} s`] : []),
  ];
  const ends =
    cuts.length > 0
      ? `It also leaves out ${cuts.join(' and ')} of that, when throughput or median latency was unlike the rest.`
      : sections.length < FEWEST_SECTIONS
        ? 'There are too few seconds to look for a longer warm-up.'
        : 'Neither end of that stands out from the rest.';
  return { startNs, endNs, notes: ['The suggestion keeps to the time when every initiator was measuring.', ends] };
}
