// A collective's figures and findings, from what each rank reported.
import { bestOf, sumOf } from '../../../src-shared/common/collections.ts';
import type { Problem } from '../../../src-shared/model/problem.ts';
import type { CollectiveFigures, CollectiveRecord } from '../../../src-shared/model/runs/collective.ts';
import type { FollowerRecord, PatternRecord } from '../../../src-shared/model/runs/record.ts';
import { bandwidthsOf, nameOfCollective } from '../../../src-shared/rdma/traffic/collectives.ts';
import { Histogram } from '../../../src-shared/rdma/traffic/histogram.ts';
import {
  type CollectiveDetail,
  type CollectiveTraffic,
  type PatternDetail,
  WindowEnd,
} from '../../../src-shared/wire/generated/messages.ts';
import { findingsOn, type MeasuredRail } from './findings.ts';

/** Before anything is measured. */
export function describeCollective(traffic: CollectiveTraffic, rails: readonly number[][]): CollectiveRecord {
  return {
    operation: nameOfCollective(traffic.operation),
    sizeBytes: traffic.sizeBytes,
    rails: rails.map((followerIds) => ({ rail: null, followerIds, figures: null, waitedNs: null })),
    figures: null,
    validatedChunks: null,
    findings: [],
  };
}

function figuresOf(
  { operation, sizeBytes }: CollectiveRecord,
  ranks: readonly CollectiveDetail[],
): CollectiveFigures | null {
  const time = Histogram.of(...ranks.map((rank) => rank.time)).summary();
  if (!time) return null;
  const { samples, meanNs, minNs, p50Ns, p99Ns, maxNs } = time;
  return {
    ranks: ranks.length,
    iterations: samples / ranks.length,
    timeNs: meanNs,
    minNs,
    p50Ns,
    p99Ns,
    maxNs,
    ...bandwidthsOf(operation, sizeBytes, ranks.length, meanNs),
  };
}

export function measuredCollective(
  planned: CollectiveRecord,
  detailOf: (followerId: number) => PatternDetail | undefined,
  followers: readonly FollowerRecord[],
): CollectiveRecord {
  const byId = new Map(followers.map((follower) => [follower.id, follower]));
  const measured: MeasuredRail[] = [];
  const rails = planned.rails.map(({ followerIds }) => {
    const ranks = followerIds.flatMap((id) => {
      const [follower, detail] = [byId.get(id), detailOf(id)];
      const isWhole = follower && detail?.collective && detail.windowEnd !== WindowEnd.WINDOW_END_STOPPED;
      return isWhole ? [{ ...(detail.collective as CollectiveDetail), follower }] : [];
    });
    const rail = byId.get(followerIds[0] ?? -1)?.choice?.rail ?? null;
    const figures = ranks.length === followerIds.length ? figuresOf(planned, ranks) : null;
    if (figures) measured.push({ rail, figures, ranks });
    const waitedNs = figures && ranks.map((rank) => Math.round(rank.waitedNs / rank.iterations));
    return { rail, followerIds, figures, waitedNs };
  });
  if (rails.length === 0 || measured.length < rails.length) return { ...planned, rails };
  return {
    ...planned,
    rails,
    figures: bestOf(measured, ({ figures }) => [-figures.busGbps])?.figures ?? null,
    validatedChunks: sumOf(measured, ({ ranks }) => sumOf(ranks, (rank) => rank.validatedChunks)) || null,
    findings: findingsOn(planned, measured),
  };
}

/** So that whatever shows a run's warnings shows its stragglers. */
export function stragglerWarnings({ collective }: PatternRecord): Problem[] {
  return (collective?.findings ?? [])
    .filter(({ status }) => status === 'warn')
    .map(({ code, message, remedy }) => ({ kind: 'fabric', code, message, ...(remedy && { remedy }) }));
}
