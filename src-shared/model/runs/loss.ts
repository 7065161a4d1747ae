// What a pattern's record tells of messages that did not arrive.
import { transportsByName } from '../../rdma/traffic/traits.ts';
import type { PatternRecord } from './record.ts';

/** A ping-pong counts round trips, and a lost message stops it. */
export function mayLose({ connection, traffic }: PatternRecord): boolean {
  return !transportsByName[connection].isReliable && traffic !== 'ping-pong';
}

/** Undefined unless a receiver could count every message. */
export function lostIn({ datagrams, unseenWrites }: PatternRecord): number | undefined {
  return unseenWrites ? undefined : datagrams?.lost;
}

/** Whether its senders' counts also say what arrived. */
export function arrivedWhole(pattern: PatternRecord): boolean {
  return transportsByName[pattern.connection].isReliable || lostIn(pattern) === 0;
}
