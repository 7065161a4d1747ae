// A row for each host and adapter in each shaped pattern, the slowest first.

import { entryOf, groupBy, leastOf } from '../../../src-shared/common/collections.ts';
import { medianOf } from '../../../src-shared/common/statistics.ts';
import type { Problem } from '../../../src-shared/model/problem.ts';
import type { QueuePairRow } from '../../../src-shared/model/runs/history.ts';
import { arrivedWhole } from '../../../src-shared/model/runs/loss.ts';
import type { AdapterRow, FollowerRecord, PatternRecord, RunRecord } from '../../../src-shared/model/runs/record.ts';
import { endsOf } from './queue-pairs.ts';
import { type Apart, apartByFlows, apartByTotals, compared, SLOW_BELOW } from './stands-apart.ts';

/** A rate over fewer operations than this is mostly chance. */
const FEWEST_OPERATIONS = 100;

interface Tally {
  gbps: number;
  operations: number;
}

interface End {
  sent?: Tally;
  received?: Tally;
  /** Of those that it initiates to. */
  partners: number;
  lastPartner?: number;
}

interface Flow extends Tally {
  from: number;
  to: number;
  initiator: number;
}

interface Gathered {
  pattern: PatternRecord;
  ends: Map<number, End>;
  /** Not kept for all-to-all on more than two hosts, where there may be millions. */
  flows: Map<string, Flow> | undefined;
}

const nothing = (): Tally => ({ gbps: 0, operations: 0 });

export class AdapterRows {
  private readonly gathered = new Map<number, Gathered>();
  private readonly followers: Map<number, FollowerRecord>;

  constructor(private readonly record: RunRecord) {
    this.followers = new Map(record.followers.map((follower) => [follower.id, follower]));
    const isPair = record.hosts.length === 2 || record.followers.length === 2;
    for (const pattern of record.patterns.filter(({ shape }) => shape)) {
      const keepsFlows = pattern.shape !== 'all-to-all' || (isPair && pattern.rails === 'same');
      this.gathered.set(pattern.id, { pattern, ends: new Map(), flows: keepsFlows ? new Map() : undefined });
    }
  }

  add(row: QueuePairRow): void {
    const { patternId, followerId: initiator, peerId, gbps, operations } = row;
    const gathered = this.gathered.get(patternId);
    if (!gathered || peerId === null || gbps === null) return;
    const endOf = (id: number): End => entryOf(gathered.ends, id, () => ({ partners: 0 }));
    const [from, to] = endsOf(row, peerId);
    const flow =
      gathered.flows && entryOf(gathered.flows, `${from} ${to}`, () => ({ from, to, initiator, ...nothing() }));
    for (const tally of [(endOf(from).sent ??= nothing()), (endOf(to).received ??= nothing()), flow ?? nothing()]) {
      tally.gbps += gbps;
      tally.operations += operations;
    }
    const own = endOf(initiator);
    if (own.lastPartner !== peerId) own.partners++;
    own.lastPartner = peerId;
  }

  /** Empty if no pattern has a shape. */
  rows(): AdapterRow[] {
    return [...this.gathered.values()].flatMap((gathered) => this.rowsOf(gathered));
  }

  private rowsOf({ pattern, ends, flows }: Gathered): AdapterRow[] {
    const { record } = this;
    const own = record.parts.filter(({ patternId }) => patternId === pattern.id);
    const latencies = new Map(own.map(({ followerId, latencies: [first] }) => [followerId, first]));
    const initiators = new Set(pattern.initiatorIds);
    const grants = record.followers.flatMap(({ id, setUp }) =>
      initiators.has(id) ? (setUp?.granted.filter(({ patternId }) => patternId === pattern.id) ?? []) : [],
    );
    const isOneAtATime = grants.length > 0 && grants.every(({ maxOutstanding }) => maxOutstanding === 1);
    const by = flows && (pattern.traffic === 'ping-pong' || isOneAtATime) ? 'latency' : 'rate';
    const speedOf = ({ gbps, initiator }: Flow): number =>
      by === 'rate' ? gbps : 1 / (latencies.get(initiator)?.p50Ns ?? Number.NaN);
    const listed = [...(flows?.values() ?? [])];
    const partners = groupBy(
      listed.flatMap(({ from, to }) => [
        { id: from, partner: to },
        { id: to, partner: from },
      ]),
      ({ id }) => id,
    );
    // Part of a run says little of who is slow, and a UC or UD sender's rate is not what arrived.
    const isWhole = pattern.totals?.partial === false && record.outcome === 'passed';
    const isReceivedKnown = arrivedWhole(pattern);
    const { shares, apart } = isWhole
      ? flows
        ? this.judgeFlows(listed, speedOf, SLOW_BELOW[by])
        : this.judgeTotals(ends)
      : { shares: [], apart: new Map<number, Apart>() };
    const sharesOf = groupBy(shares, ({ id }) => id);

    const rows = [...ends].map(([id, { sent, received }]): AdapterRow => {
      const { alias, host, group, choice } = this.followers.get(id) as FollowerRecord;
      const peerIds = [...new Set(partners.get(id)?.map(({ partner }) => partner))];
      const timed =
        latencies.get(id) ?? (by === 'latency' && peerIds.length === 1 ? latencies.get(peerIds[0] ?? -1) : undefined);
      const { what = null, flow } = apart.get(id) ?? {};
      const ownShares = sharesOf.get(id)?.map(({ share }) => share) ?? [];
      return {
        patternId: pattern.id,
        followerId: id,
        alias,
        host,
        group: group ?? null,
        device: choice?.device ?? null,
        rail: choice?.rail ?? null,
        partners: peerIds.length > 2 ? [] : peerIds.map((peer) => this.aliasOf(peer)),
        sentGbps: sent?.gbps ?? null,
        receivedGbps: isReceivedKnown ? (received?.gbps ?? null) : null,
        p50Ns: timed?.p50Ns ?? null,
        p99Ns: timed?.p99Ns ?? null,
        rankedBy: by,
        shareOfUsual:
          apart.get(id)?.share ?? (ownShares.length > 2 ? medianOf(ownShares) : (leastOf(ownShares) ?? null)),
        apart: what,
        slowFlow: flow ? { from: this.aliasOf(flow.from), to: this.aliasOf(flow.to) } : null,
      };
    });
    const speed = ({ sentGbps, receivedGbps, p50Ns }: AdapterRow): number =>
      by === 'latency' ? -(p50Ns ?? 0) : Math.min(sentGbps ?? Infinity, receivedGbps ?? Infinity);
    const isBlamed = (row: AdapterRow): number => Number(row.apart === 'adapter');
    return rows.sort((a, b) => speed(a) - speed(b) || isBlamed(b) - isBlamed(a) || a.followerId - b.followerId);
  }

  private aliasOf(id: number): string {
    return this.followers.get(id)?.alias ?? String(id);
  }

  /** What most ports of its rail can carry, so that a storage rail is not held to a compute rail's rate. */
  private railKinds(): (id: number) => number {
    const rails = groupBy(this.record.followers, ({ choice }) => choice?.rail);
    const ceilings = new Map(
      [...rails].map(([rail, on]) => [rail, Math.round(medianOf(on.map(({ choice }) => choice?.ceilingGbps ?? 0)))]),
    );
    return (id) => ceilings.get(this.followers.get(id)?.choice?.rail) ?? 0;
  }

  private judgeFlows(flows: readonly Flow[], speedOf: (flow: Flow) => number, slowBelow: number) {
    const railKindOf = this.railKinds();
    const [out, into] = [groupBy(flows, ({ from }) => from), groupBy(flows, ({ to }) => to)];
    const leafOf = (id: number): string => `${this.followers.get(id)?.group} ${this.followers.get(id)?.choice?.rail}`;
    const measured = flows.flatMap((flow) => {
      const { from, to, operations } = flow;
      const speed = speedOf(flow);
      const uplinks = leafOf(from) === leafOf(to) ? [] : [`up ${leafOf(from)}`, `down ${leafOf(to)}`];
      const kind = [
        out.get(from)?.length,
        into.get(to)?.length,
        uplinks.length,
        railKindOf(from),
        railKindOf(to),
      ].join();
      return Number.isFinite(speed) ? { from, to, speed, kind, uplinks, operations } : [];
    });
    const judged = compared(withEnough(measured), slowBelow);
    const shares = judged.flatMap(({ from, to, share }) => [from, to].map((id) => ({ id, share })));
    return { shares, apart: apartByFlows(judged) };
  }

  private judgeTotals(ends: ReadonlyMap<number, End>) {
    const railKindOf = this.railKinds();
    const groups = groupBy(this.record.followers, ({ group }) => group);
    const measured = [...ends].flatMap(([id, { sent, received, partners }]) => {
      // A larger group keeps more of its traffic off the uplinks.
      const kind = [partners, railKindOf(id), groups.get(this.followers.get(id)?.group)?.length].join();
      return [sent, received].flatMap((tally) =>
        tally ? { id, partners, sends: tally === sent, speed: tally.gbps, operations: tally.operations, kind } : [],
      );
    });
    const judged = compared(withEnough(measured), SLOW_BELOW.rate);
    return { shares: judged, apart: apartByTotals(judged) };
  }
}

/** It goes by the median, since few operations are just what a slow one has. */
function withEnough<One extends { operations: number }>(all: readonly One[]): readonly One[] {
  return medianOf(all.map(({ operations }) => operations)) >= FEWEST_OPERATIONS ? all : [];
}

export function apartWarnings(rows: readonly AdapterRow[]): Problem[] {
  return rows.flatMap(({ apart, slowFlow, followerId, alias: host, shareOfUsual, rankedBy, patternId }): Problem[] => {
    if (!apart || shareOfUsual === null) return [];
    const figure =
      rankedBy === 'rate'
        ? `${Math.round(shareOfUsual * 100)}% of the usual rate`
        : `${(1 / shareOfUsual).toFixed(1)} times the usual latency`;
    const about = { kind: 'measurement', followerId, host } as const;
    if (!slowFlow)
      return [
        { ...about, code: 'adapter-stands-apart', message: `stands apart in pattern ${patternId}, at ${figure}.` },
      ];
    const message = `The flow from ${slowFlow.from} to ${slowFlow.to} stands apart in pattern ${patternId}, at ${figure}.`;
    const remedy =
      'The cause may be either end, or a link on the way that is slow or shared. A fabric check tells which.';
    return [{ ...about, code: 'flow-stands-apart', message, remedy }];
  });
}
