import { hostsOf } from '../../../src-shared/common/many-hosts.ts';
import { counted, formatCount } from '../../../src-shared/common/units.ts';
import type { Problem } from '../../../src-shared/model/problem.ts';
import type { FoldedWarning, PatternRecord } from '../../../src-shared/model/runs/record.ts';
import { transportsByName } from '../../../src-shared/rdma/traffic/traits.ts';

const MAX_DISTINCT = 5000;
const TOO_MANY: Problem = {
  kind: 'measurement',
  code: 'too-many-warnings',
  message: `Only the first ${MAX_DISTINCT} warnings are kept.`,
};

/** Only the leader sees both ends' counts. */
export function lossWarnings({ id, connection, datagrams, unseenWrites }: PatternRecord): Problem[] {
  const unseen: Problem[] = unseenWrites
    ? [
        {
          kind: 'measurement',
          code: 'loss-unseen',
          message: `Pattern ${id} sent plain WRITEs on ${connection}, whose loss neither end can see. Its throughput counts what was sent, not what arrived.`,
          remedy: 'Use WRITE_IMM or SEND, which the receiver counts.',
        },
      ]
    : [];
  if (!datagrams?.lost) return unseen;
  const lost = `${formatCount(datagrams.lost)} of ${counted(datagrams.sent, transportsByName[connection].noun)}`;
  const message = `Pattern ${id} lost ${lost}. Its throughput counts what was sent, not what arrived.`;
  return [
    {
      kind: 'measurement',
      code: 'datagrams-lost',
      message,
      remedy: 'Lower the load, or raise num_prepost_receive_ops.',
    },
    ...unseen,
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
