import { hostsOf } from '../../../src-shared/common/many-hosts.ts';
import { counted, formatCount } from '../../../src-shared/common/units.ts';
import type { Problem } from '../../../src-shared/model/problem.ts';
import type { FoldedWarning, PatternRecord } from '../../../src-shared/model/runs/record.ts';

const MAX_DISTINCT = 5000;
const TOO_MANY: Problem = {
  kind: 'measurement',
  code: 'too-many-warnings',
  message: `Only the first ${MAX_DISTINCT} warnings are kept.`,
};

/** Only the leader sees both ends' counts. */
export function lossWarnings({ id, datagrams }: PatternRecord): Problem[] {
  if (!datagrams?.lost) return [];
  const lost = `${formatCount(datagrams.lost)} of ${counted(datagrams.sent, 'datagram')}`;
  const message = `Pattern ${id} lost ${lost}. Its throughput counts what was sent, not what arrived.`;
  return [
    {
      kind: 'measurement',
      code: 'datagrams-lost',
      message,
      remedy: 'Lower the load, or raise num_prepost_receive_ops.',
    },
  ];
}

/** Keeps each warning once, with everyone that it came from. */
export class WarningFold {
  private readonly byText = new Map<string, FoldedWarning>();

  /** Returns whether it is news: a new warning, or a known one from someone else. */
  add(warning: Problem): boolean {
    const { kind, code, message, remedy, followerId, values } = warning;
    const key = `${kind}\n${message}\n${remedy ?? ''}`;
    const known = this.byText.get(key);
    if (!known && this.byText.size >= MAX_DISTINCT && warning !== TOO_MANY) return this.add(TOO_MANY);
    const folded = known ?? {
      kind,
      code,
      message,
      ...(remedy ? { remedy } : {}),
      ...(values && { values }),
      followerIds: [],
      hosts: [],
    };
    this.byText.set(key, folded);
    const newFollower = followerId !== undefined && !folded.followerIds.includes(followerId);
    const newHosts = hostsOf(warning).filter((host) => !folded.hosts.includes(host));
    if (newFollower) folded.followerIds.push(followerId);
    folded.hosts.push(...newHosts);
    return !known || newFollower || (newHosts.length > 0 && followerId === undefined);
  }

  list(): FoldedWarning[] {
    return [...this.byText.values()].map((warning) => ({
      ...warning,
      followerIds: warning.followerIds.toSorted((a, b) => a - b),
      hosts: [...warning.hosts],
    }));
  }
}
