// Gathers what followers measured, in memory that does not grow with the run's length, and adds it up.

import { entryOf, groupBy, sumOf } from '../../../src-shared/common/collections.ts';
import { mayLose } from '../../../src-shared/model/runs/loss.ts';
import type {
  Distribution,
  PartRecord,
  PatternRecord,
  RunRecord,
  Totals,
} from '../../../src-shared/model/runs/record.ts';
import {
  type FollowerDetail,
  type HistogramData,
  type Interval,
  type PatternDetail,
  type ResultRequest,
  Stage,
} from '../../../src-shared/wire/generated/messages.ts';
import { worstPairNs } from '../../leader/start-instant.ts';
import { pace } from '../../storage/pace.ts';
import { measuredCollective } from '../collective/figures.ts';
import { IntervalSum, partFromDetail, partFromResult } from './parts.ts';
import { distributionOf, mergeDistributions, operationTotalsOf, sumKnown, totalsOf } from './totals.ts';
import { WorstSecond } from './worst-second.ts';

/** What one follower has sent about one pattern. */
interface Evidence {
  detail?: PatternDetail;
  intervals?: IntervalSum;
  fromResult?: PartRecord | null;
}

function withoutHistograms(part: PartRecord): PartRecord {
  const bare = <Timed extends Distribution>(timed: Timed): Timed => ({ ...timed, histogram: null });
  return {
    ...part,
    latencies: part.latencies.map(bare),
    byOperation: part.byOperation.map((row) => ({ ...row, latency: row.latency && bare(row.latency) })),
    dueToPost: part.dueToPost && bare(part.dueToPost),
    postToCompletion: part.postToCompletion && bare(part.postToCompletion),
  };
}

export class Measurements {
  private readonly patterns: Map<number, PatternRecord>;
  /** By pattern id, then follower id. */
  private readonly evidence = new Map<number, Map<number, Evidence>>();
  private readonly worstSeconds = new Map<string, WorstSecond>();
  private readonly lateStartNs = new Map<number, number>();

  constructor(patterns: readonly PatternRecord[]) {
    this.patterns = new Map(patterns.map((pattern) => [pattern.id, pattern]));
  }

  addInterval(followerId: number, interval: Interval): void {
    if (interval.stage !== Stage.STAGE_WINDOW) return;
    const { patternId } = interval;
    const evidence = this.evidenceOf(followerId, patternId);
    evidence.intervals ??= new IntervalSum();
    evidence.intervals.add(interval);
    for (const group of ['cluster', `pattern ${patternId}`, `follower ${followerId}`, `${followerId}/${patternId}`]) {
      entryOf(this.worstSeconds, group, () => new WorstSecond()).add(interval);
    }
  }

  addDetail({ followerId, patterns, lateStartNs }: FollowerDetail): void {
    this.lateStartNs.set(followerId, lateStartNs);
    for (const detail of patterns)
      this.evidenceOf(followerId, detail.patternId).detail = { ...detail, trace: [], peers: [] };
  }

  addResult({ followerId, status, perTrafficResults }: ResultRequest): void {
    for (const result of perTrafficResults) {
      const pattern = this.patterns.get(result.globalTrafficId);
      const evidence = this.evidenceOf(followerId, result.globalTrafficId);
      if (pattern && !evidence.detail) evidence.fromResult = partFromResult(followerId, pattern, result, !status?.code);
    }
  }

  /** `record` with its totals filled in. */
  async addUp(record: RunRecord, burstTimes: Record<string, HistogramData>): Promise<RunRecord> {
    const parts: PartRecord[] = [];
    const patterns: PatternRecord[] = [];
    const missingIds = new Set<number>();
    for (const pattern of record.patterns) {
      const own = await this.partsOf(pattern);
      // In a run that passed, an initiator without figures had nothing to do.
      const measuredIds = new Set(own.map(({ followerId }) => followerId));
      const missing = record.outcome === 'passed' ? [] : pattern.initiatorIds.filter((id) => !measuredIds.has(id));
      for (const id of missing) missingIds.add(id);
      const details = this.detailsOf(pattern.id);
      const totals = withValidated(await this.totals(`pattern ${pattern.id}`, own, missing.length > 0), details);
      const allCounted = totals?.partial === false && this.lateStartNs.size === record.followers.length;
      patterns.push({
        ...pattern,
        totals,
        byOperation: await operationTotalsOf(own),
        dueToPost: await mergeDistributions(own.map(({ dueToPost }) => dueToPost)),
        postToCompletion: await mergeDistributions(own.map(({ postToCompletion }) => postToCompletion)),
        neverPosted: sumKnown(own, ({ neverPosted }) => neverPosted),
        ...lossOf(pattern, details, allCounted),
        ...(allCounted && atomicsOf(details)),
        ...(pattern.collective && {
          collective: measuredCollective(
            pattern.collective,
            (id) => this.evidence.get(pattern.id)?.get(id)?.detail,
            record.followers,
          ),
        }),
        burstTimes: distributionOf(burstTimes[pattern.id]),
        fabricSkewNs:
          worstPairNs(details.filter(({ initiates }) => initiates).map(({ fabricSkewNs }) => fabricSkewNs)) || null,
      });
      parts.push(...own);
    }
    const partsByFollower = groupBy(parts, ({ followerId }) => followerId);
    const followers: RunRecord['followers'] = [];
    for (const follower of record.followers) {
      const { id } = follower;
      const totals = await this.totals(`follower ${id}`, partsByFollower.get(id) ?? [], missingIds.has(id));
      followers.push({ ...follower, totals, lateStartNs: this.lateStartNs.get(id) ?? null });
      await pace();
    }
    const allDetails = record.patterns.flatMap(({ id }) => this.detailsOf(id));
    const cluster = withValidated(await this.totals('cluster', parts, missingIds.size > 0), allDetails);
    // Clocks bound when followers meant to start. A thread that woke late adds to that.
    const latestNs = [...this.lateStartNs.values()].reduce((most, ns) => Math.max(most, ns), 0);
    const skewBoundNs = record.skewBoundNs === null ? null : record.skewBoundNs + latestNs;
    const inOrder = parts.toSorted((a, b) => a.followerId - b.followerId);
    return { ...record, skewBoundNs, cluster, patterns, followers, parts: inOrder.map(withoutHistograms) };
  }

  private detailsOf(patternId: number): PatternDetail[] {
    return [...(this.evidence.get(patternId)?.values() ?? [])].flatMap(({ detail }) => detail ?? []);
  }

  private evidenceOf(followerId: number, patternId: number): Evidence {
    return entryOf(
      entryOf(this.evidence, patternId, () => new Map()),
      followerId,
      () => ({}),
    );
  }

  private async partsOf(pattern: PatternRecord): Promise<PartRecord[]> {
    const parts: PartRecord[] = [];
    for (const [followerId, { detail, intervals, fromResult }] of this.evidence.get(pattern.id) ?? []) {
      const part =
        (detail && partFromDetail(followerId, pattern, detail)) ??
        intervals?.toPart(followerId, pattern) ??
        (detail ? null : fromResult);
      const worstSecond = this.worstSeconds.get(`${followerId}/${pattern.id}`)?.among(1) ?? null;
      if (part) parts.push({ ...part, worstSecond });
      await pace();
    }
    return parts.sort((a, b) => a.followerId - b.followerId);
  }

  private totals(group: string, parts: readonly PartRecord[], someMissing: boolean): Promise<Totals | null> {
    return totalsOf(parts, { worstSecond: this.worstSeconds.get(group)?.among(parts.length) ?? null, someMissing });
  }
}

// A SEND is checked by its receiver, which has no part among the totals.
function withValidated(totals: Totals | null, details: readonly PatternDetail[]): Totals | null {
  return totals && { ...totals, validatedOperations: sumOf(details, ({ validated }) => validated) || null };
}

function lossOf(
  pattern: PatternRecord,
  details: readonly PatternDetail[],
  allCounted: boolean,
): Pick<PatternRecord, 'datagrams' | 'unseenWrites'> {
  if (!mayLose(pattern)) return { datagrams: null };
  const unseenWrites = sumOf(details, ({ unseen }) => unseen);
  const sent = sumOf(details, ({ completed }) => completed) - unseenWrites;
  const received = sumOf(details, (detail) => detail.received);
  const isCounted = allCounted && (sent > 0 || unseenWrites === 0);
  return {
    datagrams: isCounted ? { sent, received, lost: Math.max(0, sent - received) } : null,
    ...(unseenWrites > 0 && { unseenWrites }),
  };
}

/** Only if both ends of every QP gave their counts. */
function atomicsOf(details: readonly PatternDetail[]): Pick<PatternRecord, 'atomics'> {
  const completed = details.flatMap(({ atomicsCompleted }) => atomicsCompleted);
  const applied = details.flatMap(({ atomicsApplied }) => atomicsApplied);
  if (completed.length === 0 || completed.length !== applied.length) return {};
  return {
    atomics: { completed: sumOf(completed, ({ count }) => count), applied: sumOf(applied, ({ count }) => count) },
  };
}
