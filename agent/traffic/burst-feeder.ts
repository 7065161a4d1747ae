// Keeps an incast's engine supplied with the bursts of the next seconds.
import { NS_PER_SECOND } from '../../src-shared/common/duration.ts';
import type { Burst } from '../../src-shared/wire/generated/messages.ts';
import type { BurstOrder, Engine } from '../addon.ts';
import type { ConnectedQp } from './engine-spec.ts';

const LOOK_AHEAD_NS = 2 * NS_PER_SECOND;
const REFILL_EVERY_NS = NS_PER_SECOND / 4;

/** Resolves to the bursts due before that instant, counted from the first post, that it has not yet given. */
export type BurstSource = (untilNs: number) => Promise<Burst[]>;

export class BurstFeeder {
  private waiting: BurstOrder[] = [];
  private grantedUntilNs = 0;
  private readonly qpIndexOfPeer: Map<number, number>;
  private readonly engine: Engine;
  private readonly ownId: number;
  private readonly writes: boolean;
  private readonly source: BurstSource;

  constructor(
    engine: Engine,
    qps: readonly ConnectedQp[],
    role: { ownId: number; writes: boolean },
    source: BurstSource,
  ) {
    this.engine = engine;
    this.qpIndexOfPeer = new Map(qps.map(({ peerId }, qpIndex) => [peerId, qpIndex]));
    this.ownId = role.ownId;
    this.writes = role.writes;
    this.source = source;
  }

  /** Orders that the engine has had no room for, and that were due before this instant. */
  overdue(untilNs: number): number {
    return this.waiting.filter(({ dueNs }) => dueNs < untilNs).length;
  }

  async feed(elapsedNs: number): Promise<void> {
    const untilNs = Math.max(0, elapsedNs) + LOOK_AHEAD_NS;
    if (this.waiting.length === 0 && untilNs - this.grantedUntilNs >= REFILL_EVERY_NS) {
      this.waiting = (await this.source(untilNs)).flatMap((burst) => this.ordersFor(burst));
      this.grantedUntilNs = untilNs;
    }
    if (this.waiting.length > 0) this.waiting.splice(0, this.engine.orderBursts(this.waiting));
  }

  private ordersFor({ cycle, dueNs, sinkId, sourceIds }: Burst): BurstOrder[] {
    const mine = this.writes ? sourceIds.includes(this.ownId) : sinkId === this.ownId;
    const peers = !mine ? [] : this.writes ? [sinkId] : sourceIds;
    return peers.flatMap((peerId) => {
      const qpIndex = this.qpIndexOfPeer.get(peerId);
      return qpIndex === undefined ? [] : [{ cycle, dueNs, qpIndex }];
    });
  }
}
