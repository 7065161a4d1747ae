// How large a check may be, and how long it takes.
import { sumOf } from '../../../src-shared/common/collections.ts';
import { NS_PER_MS } from '../../../src-shared/common/duration.ts';
import { formatCount, formatNs } from '../../../src-shared/common/units.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import { trafficNsOf } from './experiments.ts';
import { plannedRounds } from './questions/ask-all.ts';
import type { Fabric } from './questions/fabric.ts';

/** What one leader has been shown to hold. */
export const MOST_PORTS = 4096;
/** All pairs of 512 hosts on 8 rails. */
export const MOST_PATHS = 2_100_000;
/** The leader's share of a round grows with its followers. */
const SET_UP = { ns: 200 * NS_PER_MS, nsPerPort: 2 * NS_PER_MS };

/** A shorter window holds too few messages on a slow link to accuse anyone. */
const LEAST_TIME_NS = 100 * NS_PER_MS;

export function refuseIfTooBrief(timeNs: number): void {
  if (timeNs < LEAST_TIME_NS) throw inputError(`Each measurement needs ${formatNs(LEAST_TIME_NS)} or more.`);
}

/** `railSizes` are the numbers of ports on each rail, or as many as are known so far. */
export function refuseIfTooLarge(railSizes: readonly number[], quick: boolean): void {
  const [ports, paths] = [sumOf(railSizes, (size) => size), sumOf(railSizes, (size) => size * (size - 1))];
  if (ports > MOST_PORTS) {
    throw inputError(
      `A fabric check takes at most ${formatCount(MOST_PORTS)} ports, and this one has ${formatCount(ports)}.`,
      'Check fewer hosts or adapters at a time.',
    );
  }
  if (!quick && paths > MOST_PATHS) {
    throw inputError(
      `A check of all pairs takes at most ${formatCount(MOST_PATHS)} paths, and this one has ${formatCount(paths)}.`,
      'Make it a quick check, or check fewer hosts at a time.',
    );
  }
}

/** If nothing has to be retested. */
export function planOf(fabric: Fabric, quick: boolean, timeNs: number): { rounds: number; lengthNs: number } {
  const { bandwidth, latency, setUp } = plannedRounds(fabric, quick);
  const trafficNs = bandwidth * trafficNsOf('bandwidth', timeNs) + latency * trafficNsOf('latency', timeNs);
  const setUpNs = (bandwidth + latency + setUp) * (SET_UP.ns + SET_UP.nsPerPort * fabric.members.length);
  return { rounds: bandwidth + latency, lengthNs: trafficNs + setUpNs };
}
