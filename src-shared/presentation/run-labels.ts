// The words for a run's figures, the same in the terminal, the app and reports.

import { groupBy } from '../common/collections.ts';
import { listSome } from '../common/many-hosts.ts';
import { counted } from '../common/units.ts';
import { TCP_DEVICE } from '../model/hosts/inventory.ts';
import { isDoubt } from '../model/probes/port-checks.ts';
import { describeProblem } from '../model/problem.ts';
import type { FoldedWarning, LatencyMeasure, RunRecord } from '../model/runs/record.ts';

export const measureLabels: Record<LatencyMeasure, { short: string; long: string }> = {
  'post-to-completion': { short: 'round trip', long: 'from the post to the completion, a whole round trip' },
  'due-to-completion': {
    short: 'from due',
    long: 'from when the operation was due, so any wait and then a whole round trip',
  },
  'post-to-local-completion': {
    short: 'local',
    long: 'from the post to the local completion, which on UC and UD says nothing of arrival',
  },
  'due-to-local-completion': {
    short: 'from due, local',
    long: 'from when it was due to the local completion, which on UC and UD says nothing of arrival',
  },
  'half-round-trip': { short: '½ round trip', long: 'half the time from a ping to its answer, as perftest reports it' },
  unstated: { short: 'as reported', long: 'as the follower reported it, from the post or from the due instant' },
};

export function deviceLabel(device: string): string {
  return device === TCP_DEVICE ? `${device} (not RDMA)` : device;
}

export function devicesLabel({ devices }: Pick<RunRecord, 'devices'>): string {
  return devices.length === 0 ? 'unknown' : devices.map(deviceLabel).join(', ');
}

/** Whom a warning came from. Empty if it is about the run as a whole. */
function warningSource({ followerIds, hosts }: FoldedWarning, { followers }: RunRecord): string {
  if (followerIds.length === 0) return listSome(hosts);
  if (followerIds.length > 1 && followerIds.length === followers.length) {
    return `all ${counted(followers.length, 'follower')}`;
  }
  const aliases = new Map(followers.map(({ id, alias }) => [id, alias]));
  return listSome(followerIds.map((id) => aliases.get(id) ?? `follower ${id}`));
}

/** These say nothing of which problem it is. */
const GENERAL_CODES = new Set(['unstated', 'bad-input']);

/** Sentences for people. Of followers' warnings with one code, the first follower's are told, and the others named. */
export function warningTexts(record: RunRecord): string[] {
  const kindOf = (warning: FoldedWarning) =>
    warning.followerIds.length === 0 || GENERAL_CODES.has(warning.code) ? warning : warning.code;
  // Views show only the first few.
  const gravestFirst = record.warnings.toSorted((a, b) => Number(isDoubt(b)) - Number(isDoubt(a)));
  return [...groupBy(gravestFirst, kindOf).values()].flatMap((alike) => {
    const [first] = alike;
    const told = alike.filter((one) => one === first || one.followerIds.includes(first.followerIds[0] ?? -1));
    const texts = told.map((one) => describeProblem({ ...one, host: warningSource(one, record) || undefined }));
    const others = alike.flatMap((one) => (told.includes(one) ? [] : one.followerIds));
    if (others.length === 0) return texts;
    const followerIds = [...new Set(others)].sort((a, b) => a - b);
    return texts.with(
      -1,
      `${texts.at(-1)} (Also, with other details, on ${warningSource({ ...first, followerIds }, record)}.)`,
    );
  });
}
