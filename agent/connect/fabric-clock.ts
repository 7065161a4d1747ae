// One WRITE incast's shared time: each member follows the reference's clock over the fabric.
import { setTimeout as sleep } from 'node:timers/promises';
import { ProblemError } from '../../src-shared/model/problem.ts';
import type { ClockGroup } from '../../src-shared/wire/generated/messages.ts';
import type { ClockLink } from '../addon.ts';
import { connect, type End, type RemoteOf } from './connect.ts';
import { nameOfPeer, type Port } from './port.ts';
import { CHECK_THE_PATH } from './problems.ts';
import { provideSideLinks } from './side-links.ts';

// ClockLink::kBytesPerQueuePair.
const BYTES_PER_PEER = 64;

export class FabricClock {
  private link: ClockLink | undefined;
  readonly group: ClockGroup;
  readonly ends: readonly End[];
  private readonly port: Port;

  private constructor(port: Port, group: ClockGroup, ends: readonly End[]) {
    this.port = port;
    this.group = group;
    this.ends = ends;
  }

  static async prepare(port: Port, group: ClockGroup, trafficClass: number): Promise<FabricClock> {
    const others = group.memberIds.filter((id) => id !== group.referenceId);
    const peerIds = port.followerId === group.referenceId ? others : [group.referenceId];
    const link = { patternId: -2 - group.patternId, timeout: 0, trafficClass };
    const { ends } = await provideSideLinks(port, link, peerIds, BYTES_PER_PEER * peerIds.length);
    return new FabricClock(port, group, ends);
  }

  private get isReference(): boolean {
    return this.port.followerId === this.group.referenceId;
  }

  async connect(remoteOf: RemoteOf): Promise<void> {
    const links = await connect(this.port, this.ends, remoteOf);
    this.link = this.port.device.createClockLink({
      isReference: this.isReference,
      queuePairs: links.map(({ queuePair }) => queuePair.id),
      address: links[0]?.memory.address ?? 0,
      localKey: links[0]?.memory.keys[0]?.localKey ?? 0,
    });
  }

  /** Once every peer has connected its end. */
  start(): void {
    this.link?.start();
  }

  /** The link itself gives up on an answer that does not come. */
  async firstComparison(signal: AbortSignal): Promise<void> {
    while (!this.isReference && this.read().rounds === 0) await sleep(2, undefined, { signal });
  }

  /** `offsetNs` is the reference's clock less ours. Throws once the comparison has broken down. */
  read(): { rounds: number; offsetNs: number; worstErrorNs: number } {
    const comparison = this.link?.comparison();
    if (comparison && !comparison.broken) return comparison;
    const peer = this.isReference ? 'a source' : nameOfPeer(this.port, this.group.referenceId);
    const message = `could not compare clocks with ${peer} over the fabric, so the bursts of pattern ${this.group.patternId} cannot be kept together.`;
    throw new ProblemError({ kind: 'fabric', code: 'fabric-clock-broken', message, remedy: CHECK_THE_PATH });
  }
}
