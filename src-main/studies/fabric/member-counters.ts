import { groupBy } from '../../../src-shared/common/collections.ts';
import type { CheckMember } from '../../../src-shared/model/fabric/check.ts';
import {
  type CounterReading,
  movedErrorCounters,
  riseBetween,
  TRANSMIT_WAITS,
} from '../../../src-shared/model/probes/counters.ts';
import { longWaiters } from '../../../src-shared/model/probes/port-checks.ts';

type Readings = readonly (CounterReading | null | undefined)[];

/** Gives each member the error counters that moved, and `port_xmit_wait` if it stands out on its rail. */
export function noteCounters(members: readonly CheckMember[], before: Readings, after: Readings): void {
  const senders = members.flatMap((member, id) => {
    const [first, last] = [before[id], after[id]];
    if (!first || !last) return [];
    member.errorCounters = movedErrorCounters(first, last).map(({ kind: _kind, ...moved }) => moved);
    const [waits, sent] = [TRANSMIT_WAITS, 'port.port_xmit_data'].map((name) => riseBetween(name, first, last));
    if (!waits || !sent || waits.atLeast || sent.atLeast) return [];
    return { member, transmitWaits: waits.rise, sentBytes: sent.rise };
  });
  for (const rail of groupBy(senders, ({ member }) => member.rail).values()) {
    for (const { port } of longWaiters(rail))
      port.member.errorCounters?.push({ counter: TRANSMIT_WAITS, rise: port.transmitWaits });
  }
}
