import { counted } from '../../src-shared/common/units.ts';
import type { Problem } from '../../src-shared/model/problem.ts';
import { transportOf } from '../../src-shared/rdma/traffic/traits.ts';
import { type Experiment, type FollowerDetail } from '../../src-shared/wire/generated/messages.ts';

/** On UC and UD a sender sees success whatever becomes of a message, so only the receivers can show a dead path. */
export class DatagramCount {
  private readonly counts = new Map<number, { sent: number; received: number; noun: string }>();
  private unheardFollowers: number;

  constructor({ groupSize, trafficPatterns }: Experiment) {
    this.unheardFollowers = groupSize;
    for (const { globalTrafficId, connectionType } of trafficPatterns) {
      const { isReliable, noun } = transportOf(connectionType);
      if (!isReliable) this.counts.set(globalTrafficId, { sent: 0, received: 0, noun });
    }
  }

  note({ patterns }: FollowerDetail): void {
    this.unheardFollowers--;
    for (const { patternId, completed, unseen, received } of patterns) {
      const count = this.counts.get(patternId);
      if (count)
        this.counts.set(patternId, {
          ...count,
          sent: count.sent + completed - unseen,
          received: count.received + received,
        });
    }
  }

  get problems(): Problem[] {
    const vanished = [...this.counts].filter(([, { sent, received }]) => sent > 0 && received === 0);
    return (this.unheardFollowers === 0 ? vanished : []).map(([patternId, { sent, noun }]) => ({
      kind: 'fabric',
      code: 'no-datagram-arrived',
      message: `Pattern ${patternId} sent ${counted(sent, noun)}, and none arrived.`,
      remedy: 'Check the path and its MTU: "verbslab fabric" tests both.',
    }));
  }
}
