import { counted } from '../../src-shared/common/units.ts';
import type { Problem } from '../../src-shared/model/problem.ts';
import { type Experiment, type FollowerDetail, Transport } from '../../src-shared/wire/generated/messages.ts';

/** A datagram's sender sees success whatever becomes of it, so only the receivers can show a dead path. */
export class DatagramCount {
  private readonly counts = new Map<number, { sent: number; received: number }>();
  private unheardFollowers: number;

  constructor({ groupSize, trafficPatterns }: Experiment) {
    this.unheardFollowers = groupSize;
    for (const { globalTrafficId, connectionType } of trafficPatterns) {
      if (connectionType === Transport.CONNECTION_TYPE_UD) this.counts.set(globalTrafficId, { sent: 0, received: 0 });
    }
  }

  note({ patterns }: FollowerDetail): void {
    this.unheardFollowers--;
    for (const { patternId, completed, received } of patterns) {
      const count = this.counts.get(patternId);
      if (count) this.counts.set(patternId, { sent: count.sent + completed, received: count.received + received });
    }
  }

  get problems(): Problem[] {
    const vanished = [...this.counts].filter(([, { sent, received }]) => sent > 0 && received === 0);
    return (this.unheardFollowers === 0 ? vanished : []).map(([patternId, { sent }]) => ({
      kind: 'fabric',
      code: 'no-datagram-arrived',
      message: `Pattern ${patternId} sent ${counted(sent, 'datagram')}, and none arrived.`,
      remedy: 'Check the path and its MTU: "verbslab fabric" tests both.',
    }));
  }
}
