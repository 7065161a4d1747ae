// Gives launched agents their follower ids.

import { groupBy } from '../../src-shared/common/collections.ts';
import { listSome, quotedName } from '../../src-shared/common/many-hosts.ts';
import { counted } from '../../src-shared/common/units.ts';
import { inputError } from '../../src-shared/model/problem.ts';
import { joinHostPort } from '../../src-shared/wire/by-hand.ts';
import type { Experiment } from '../../src-shared/wire/generated/messages.ts';
import { sizedFor, withWholeHosts } from '../experiment/group.ts';
import type { Member } from '../hosts/launcher.ts';
import type { FollowerIdentity } from './run-events.ts';

export interface NumberedMember {
  member: Member;
  identity: FollowerIdentity;
}

/** Puts first the followers that the experiment names. A host's name is its first follower, and in a list all of them. */
function inNamedOrder(experiment: Experiment, members: readonly Member[]): [Experiment, Member[]] {
  const { followerNames: names, groupSize } = experiment;
  const free = members.filter(({ alias }) => !names.includes(alias));
  const named = names.map((name) => {
    const member = members.find(({ alias }) => alias === name) ?? free.find(({ host }) => host === name);
    if (member) return member;
    const aliases = listSome(
      members.map(({ alias }) => alias),
      8,
    );
    throw inputError(`The config names ${quotedName(name)}, which is not among the followers: ${aliases}.`);
  });
  const ordered = [...new Set([...named, ...members])];
  const idsOn = groupBy([...ordered.keys()].slice(names.length, groupSize || undefined), (id) => ordered[id]?.host);
  return [
    withWholeHosts(
      experiment,
      names.map((name) => idsOn.get(name) ?? []),
    ),
    ordered,
  ];
}

/** The experiment as it runs on these members, and those that take part. `standIns` take any name. */
export function formGroup(
  source: Experiment,
  given: readonly Member[],
  standIns: boolean,
): { experiment: Experiment; numbered: NumberedMember[] } {
  const [named, members] =
    standIns || source.followerNames.length === 0 ? [source, given] : inNamedOrder(source, given);
  const experiment = sizedFor(named, members.length);
  return { experiment, numbered: assignIds(experiment, members, standIns) };
}

/** In id order: as the members come, or as follower_alias_to_id says. `standIns` take any alias, as local followers do. */
function assignIds(config: Experiment, members: readonly Member[], standIns: boolean): NumberedMember[] {
  if (members.length < config.groupSize) {
    throw inputError(`The config needs ${counted(config.groupSize, 'follower')}, and there are ${members.length}.`);
  }
  const aliases = Object.entries(config.followerAliasToId)
    .sort(([, a], [, b]) => a - b)
    .map(([alias]) => alias);
  return members.slice(0, config.groupSize).map((next, id) => {
    const alias = aliases[id] ?? (standIns ? config.followerNames[id] : undefined) ?? next.alias;
    const member = standIns || aliases.length === 0 ? next : members.find((other) => other.alias === alias);
    if (!member) {
      throw inputError(
        `follower_alias_to_id names "${alias}", which is not among the followers: ${listSome(
          members.map((other) => other.alias),
          8,
        )}.`,
        'Use the names of the first group_size hosts.',
      );
    }
    // Nothing listens, so the port is 0. The address only has to tell followers apart.
    const { host, group } = member;
    return { member, identity: { id, alias, host, address: joinHostPort(alias, 0), ...(group && { group }) } };
  });
}
