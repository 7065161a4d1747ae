// Gives launched agents their follower ids.

import { listSome } from '../../src-shared/common/many-hosts.ts';
import { counted } from '../../src-shared/common/units.ts';
import { inputError } from '../../src-shared/model/problem.ts';
import { joinHostPort } from '../../src-shared/wire/by-hand.ts';
import type { Experiment } from '../../src-shared/wire/generated/messages.ts';
import type { Member } from '../hosts/launcher.ts';
import type { FollowerIdentity } from './run-events.ts';

export interface NumberedMember {
  member: Member;
  identity: FollowerIdentity;
}

/** In id order: as the members come, or as follower_alias_to_id says. `standIns` take any alias, as local followers do. */
export function assignIds(config: Experiment, members: readonly Member[], standIns: boolean): NumberedMember[] {
  if (members.length < config.groupSize) {
    throw inputError(`The config needs ${counted(config.groupSize, 'follower')}, and there are ${members.length}.`);
  }
  const aliases = Object.entries(config.followerAliasToId)
    .sort(([, a], [, b]) => a - b)
    .map(([alias]) => alias);
  return members.slice(0, config.groupSize).map((next, id) => {
    const alias = aliases[id] ?? next.alias;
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
