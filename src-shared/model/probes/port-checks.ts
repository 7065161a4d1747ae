// A run's check of itself: each port's payload beside the port's own byte counters.
import { medianOf } from '../../common/statistics.ts';
import type { Problem } from '../problem.ts';
import type { Rise } from './counters.ts';

export const directions = ['sent', 'received'] as const;
export type PortDirection = (typeof directions)[number];

/** How far the counters of one direction rose. */
export interface CountedBytes extends Omit<Rise, 'atLeast'> {
  counters: string[];
  /** `cached`: the driver may not yet have counted the end of the traffic. */
  atLeast?: Rise['atLeast'] | 'cached';
}

/** From before the set-up until after the traffic. What the port does not count is absent. */
export interface PortTraffic extends Partial<Record<PortDirection, CountedBytes>> {
  /** The rise of `port_xmit_wait`: ticks in which the port had data to send and no credit. */
  transmitWaits?: number;
}

/** Why payload and counters were not compared. */
export type Unchecked =
  'tcp' | 'inside-host' | 'no-counters' | 'run-incomplete' | 'datagrams-lost' | NonNullable<CountedBytes['atLeast']>;

export interface DirectionCheck {
  /** To or from other hosts, over the whole traffic, of all the followers on the port. */
  payloadBytes: number;
  /** With headers, and with any other program's traffic. */
  countedBytes: number | null;
  counters: string[];
  /** `exceeded`: the port counted more than payload, headers and acknowledgements explain. `idle`: there was no payload. */
  status: 'covered' | 'not-covered' | 'exceeded' | 'idle' | Unchecked;
}

export interface PortCheck extends Record<PortDirection, DirectionCheck> {
  label: string;
  followerIds: number[];
  transmitWaits: number | null;
}

const doubtCodes: readonly Problem['code'][] = ['payload-not-counted', 'above-ceiling', 'point-in-doubt'];

/** Whether a warning says that the figures cannot be right. */
export function isDoubt({ code }: Pick<Problem, 'code'>): boolean {
  return doubtCodes.includes(code);
}

/** Every sender waits on a busy fabric, so only one that waits far more than the others is worth a word. */
const NOTABLE_FACTOR = 3;
const LEAST_WAITS_PER_BYTE = 1e-3;
const LEAST_SENDERS = 3;
/** A port that sends only acknowledgements says nothing about waiting. */
const LEAST_SHARE_OF_BUSIEST = 0.05;

interface Sender {
  transmitWaits: number;
  sentBytes: number;
}

/** The ports that waited for credit far longer, for each byte that they sent, than the median port did. */
export function longWaiters<Port extends Sender>(ports: readonly Port[]): { port: Port; usualWaits: number }[] {
  const mostBytes = ports.reduce((most, { sentBytes }) => Math.max(most, sentBytes), 0);
  const senders = ports.filter(({ sentBytes }) => sentBytes > LEAST_SHARE_OF_BUSIEST * mostBytes);
  if (senders.length < LEAST_SENDERS) return [];
  const perByte = ({ transmitWaits, sentBytes }: Sender): number => transmitWaits / sentBytes;
  const usual = medianOf(senders.map(perByte));
  return senders
    .filter((port) => perByte(port) > Math.max(LEAST_WAITS_PER_BYTE, NOTABLE_FACTOR * usual))
    .map((port) => ({ port, usualWaits: Math.round(usual * port.sentBytes) }));
}
