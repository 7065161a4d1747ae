// What a plan leaves untested, and the shapes that its followers cannot form.

import { groupBy } from '../../src-shared/common/collections.ts';
import { listRanges } from '../../src-shared/common/many-hosts.ts';
import { counted } from '../../src-shared/common/units.ts';
import { inputError, type Problem } from '../../src-shared/model/problem.ts';
import { type FollowerPlan, Rails } from '../../src-shared/wire/generated/messages.ts';
import { queuePairCounter } from '../experiment/check-config.ts';
import type { Plan } from '../experiment/plan.ts';
import { someHosts } from '../hosts/absent-hosts.ts';
import type { FollowerIdentity } from './run-events.ts';
import type { RunSetting } from './run-state.ts';

/** Before the queue pairs are listed, since too many would not fit the leader's memory. */
export function refuseUnfitShapes({ config, wirings }: Plan): void {
  const countQueuePairs = queuePairCounter();
  for (const [index, wiring] of wirings.entries()) {
    const excess = countQueuePairs(wiring);
    if (excess) throw inputError(excess, 'Use fewer hosts or queue pairs, or keep the flows within rails.');
    if (wiring.rails?.length === 0) throw inputError('The collective has no ranks: no rail joins two hosts.');
    const shaped = config.trafficPatterns[index]?.shapedTraffic;
    if (!shaped || wiring.initiators.size > 0) continue;
    throw shaped.rails === Rails.RAILS_CROSS
      ? inputError(
          'No flow can cross rails: that takes two hosts or more, each with several adapters in use.',
          'Use every rail of the hosts, or keep the flows within rails.',
        )
      : inputError('The shape has no flow: no rail has a follower that posts and a partner on another host.');
  }
}

type Placed = Pick<FollowerIdentity, 'alias' | 'host'>;

function idleWarnings(idle: readonly Placed[], busy: readonly Placed[]): Problem[] {
  if (idle.length === 0) return [];
  const busyHosts = new Set(busy.map(({ host }) => host));
  const names = [...new Set(idle.map(({ alias, host }) => (busyHosts.has(host) ? alias : host)))];
  const idleHosts = idle.every(({ host }) => !busyHosts.has(host));
  const leftOut =
    idleHosts || names.length <= 3
      ? someHosts(names, names.length + busyHosts.size)
      : `${idle.length} of ${counted(idle.length + busy.length, 'follower')}`;
  const message = `No traffic goes to or from ${listRanges(names, 32)}, so this run does not test ${names.length > 1 ? 'them' : 'it'}.`;
  return [{ kind: 'measurement', code: 'followers-idle', message, values: { leftOut } }];
}

function stayingWarnings(
  parts: readonly FollowerPlan[],
  followers: readonly FollowerIdentity[],
  busy: readonly FollowerIdentity[],
): Problem[] {
  const leavesHost = ({ id, host }: FollowerIdentity): boolean =>
    (parts[id]?.patterns ?? []).some(({ queuePairs }) =>
      queuePairs.some(({ peerId }) => followers[peerId]?.host !== host),
    );
  const hosts = [...groupBy(busy, ({ host }) => host)];
  const closed = hosts.filter(([, own]) => !own.some(leavesHost)).map(([host]) => host);
  if (closed.length === 0) return [];
  const isAll = closed.length === hosts.length;
  const names = listRanges(closed);
  return [
    {
      kind: 'measurement',
      code: 'traffic-stays-on-host',
      message: `No traffic leaves ${names}: every flow there is between followers on one host, so this run does not test the network${isAll ? '' : ' there'}.`,
      remedy: 'Use two hosts or more, and a shape, which keeps each flow between two hosts.',
      values: { leftOut: `the network (no traffic left ${someHosts(closed, hosts.length)})` },
    },
  ];
}

/** Who gets no traffic, and the hosts whose traffic never reaches the network. `parts` are by follower id. */
export function coverageWarnings(
  parts: readonly FollowerPlan[],
  followers: readonly FollowerIdentity[],
  { launched, isLocal, spare = [] }: RunSetting,
): Problem[] {
  const isBusy = ({ id }: FollowerIdentity): boolean => (parts[id]?.patterns.length ?? 0) > 0;
  const busy = followers.filter(isBusy);
  return [
    ...(launched && !isLocal ? stayingWarnings(parts, followers, busy) : []),
    ...idleWarnings([...followers.filter((one) => !isBusy(one)), ...spare], busy),
  ];
}
