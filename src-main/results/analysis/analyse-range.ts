// A run's totals over another stretch of time, added up again from its stored intervals.
import { entryOf, groupBy } from '../../../src-shared/common/collections.ts';
import type { Span } from '../../../src-shared/common/time-spans.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import type { PartRecord, PatternRecord, RunRecord } from '../../../src-shared/model/runs/record.ts';
import { type ExplainedRange, rangeLabel } from '../../../src-shared/model/runs/time-range.ts';
import { Stage } from '../../../src-shared/wire/generated/messages.ts';
import { IntervalSum } from '../figures/parts.ts';
import { operationTotalsOf, totalsOf } from '../figures/totals.ts';
import { WorstSecond } from '../figures/worst-second.ts';
import type { StoredRun } from '../history/stored-run.ts';
import { cutTo, hullOf, intervalsOf, overlapNs, SLACK_NS, spanOfPart } from './sections.ts';

export interface RangeAnalysis {
  /** Narrowed to the traffic that there was. */
  range: ExplainedRange;
  /** What is known only of the whole run, such as lost datagrams, is null in it. */
  record: RunRecord;
}

const NOTES = {
  cut: 'An end of the range falls inside a stored second. Its operations are shared by time, and its latencies count if its middle is inside.',
  buffers:
    'The range includes warm-up or cool-down, which the run itself does not measure, and so it has no worst second.',
  untimed: 'Some of its seconds hold no latencies, so the latencies cover only the others.',
};

/** Buffers count only at an end where the range reaches beyond all that was measured. */
async function gather(run: StoredRun, span: Span, measured: Span) {
  const isLeftOut = (stage: Stage) =>
    stage === Stage.STAGE_COOL_DOWN
      ? span.endNs <= measured.endNs + SLACK_NS
      : stage !== Stage.STAGE_WINDOW && span.startNs >= measured.startNs - SLACK_NS;
  const streams = new Map<string, { sum: IntervalSum; measuredNs: number }>();
  const worstSeconds = new Map<string, WorstSecond>();
  const notes = new Set<string>();
  for await (const { followerId, interval: whole } of intervalsOf(run)) {
    const interval = cutTo(whole, span);
    if (!interval || isLeftOut(interval.stage)) continue;
    const key = `${followerId}/${interval.patternId}`;
    const stream = entryOf(streams, key, () => ({ sum: new IntervalSum(), measuredNs: 0 }));
    stream.sum.add(interval);
    if (interval !== whole) notes.add(NOTES.cut);
    if (interval.stage !== Stage.STAGE_WINDOW) {
      notes.add(NOTES.buffers);
      if (whole.tallies.some(({ operations, latency }) => operations > 0 && !latency?.counts.length))
        notes.add(NOTES.untimed);
      continue;
    }
    stream.measuredNs += interval.lengthNs;
    for (const group of ['cluster', `pattern ${interval.patternId}`, `follower ${followerId}`, key]) {
      entryOf(worstSeconds, group, () => new WorstSecond()).add(interval);
    }
  }
  if (notes.has(NOTES.buffers)) worstSeconds.clear();
  return { streams, worstSeconds, notes: [...notes] };
}

/** How much of `span` an initiator should have measured. */
function owedNs({ outcome }: RunRecord, pattern: PatternRecord, whole: PartRecord | undefined, span: Span): number {
  if (whole && !whole.partial) return overlapNs(spanOfPart(whole), span);
  const planned = { startNs: whole?.windowStartNs ?? pattern.windowStartNs, endNs: pattern.windowEndNs };
  return outcome === 'passed' ? 0 : overlapNs(planned, span);
}

/** An infinite end stands for that end of what was measured. */
export async function analyseRange(run: StoredRun, wanted: Span): Promise<RangeAnalysis> {
  const { record } = run;
  if (record.outcome === 'running') throw inputError(`Run ${record.id} is still going on.`, 'Wait for it to end.');
  if (wanted.endNs <= wanted.startNs) throw inputError('A time range must end after it starts.');
  if (record.parts.every(({ source }) => source === 'result')) {
    throw inputError(`Run ${record.id} has no stored seconds to analyse again.`);
  }
  const measured = hullOf(record.parts.map(spanOfPart));
  const span = {
    startNs: Number.isFinite(wanted.startNs) ? wanted.startNs : measured.startNs,
    endNs: Number.isFinite(wanted.endNs) ? wanted.endNs : measured.endNs,
  };
  const { streams, worstSeconds, notes } = await gather(run, span, measured);
  const wholeParts = new Map(record.parts.map((part) => [`${part.followerId}/${part.patternId}`, part]));
  const members = record.patterns.flatMap((pattern) =>
    pattern.initiatorIds.map((followerId) => {
      const key = `${followerId}/${pattern.id}`;
      const [stream, whole] = [streams.get(key), wholeParts.get(key)];
      const partial = (stream?.measuredNs ?? 0) < owedNs(record, pattern, whole, span) - 2 * SLACK_NS;
      const summed = stream?.sum.toPart(followerId, pattern);
      const worstSecond = worstSeconds.get(key)?.among(1) ?? null;
      const part = summed && {
        ...summed,
        partial,
        worstSecond,
        windowEnd: null,
        offeredGbps: whole?.offeredGbps ?? null,
      };
      return { followerId, patternId: pattern.id, partial, part };
    }),
  );
  const partsOf = (some: typeof members): PartRecord[] => some.flatMap(({ part }) => part ?? []);
  const totals = (group: string, some: typeof members = []) =>
    totalsOf(partsOf(some), {
      worstSecond: worstSeconds.get(group)?.among(partsOf(some).length) ?? null,
      someMissing: some.some(({ partial }) => partial),
    });
  const parts = partsOf(members);
  if (parts.length === 0) {
    throw inputError('That time range holds no stored traffic.', `The run measured from ${rangeLabel(measured)}.`);
  }

  const patterns: PatternRecord[] = [];
  const ofWholeRun = { dueToPost: null, postToCompletion: null, neverPosted: null, datagrams: null, burstTimes: null };
  for (const pattern of record.patterns) {
    const own = members.filter(({ patternId }) => patternId === pattern.id);
    const byOperation = await operationTotalsOf(partsOf(own));
    patterns.push({
      ...pattern,
      ...ofWholeRun,
      fairness: undefined,
      byOperation,
      totals: await totals(`pattern ${pattern.id}`, own),
    });
  }
  const followers: RunRecord['followers'] = [];
  const byFollower = groupBy(members, ({ followerId }) => followerId);
  for (const follower of record.followers) {
    const own = await totals(`follower ${follower.id}`, byFollower.get(follower.id));
    followers.push({ ...follower, totals: own, sentGbps: null, receivedGbps: null, ceilingShare: null });
  }
  const cluster = await totals('cluster', members);
  return {
    range: { ...hullOf(parts.map(spanOfPart)), notes },
    record: { ...record, cluster, patterns, followers, parts, probes: undefined },
  };
}
