// Gives launched agents their follower ids.

import { listSome } from '../../proto/common/many-hosts.ts';
import { counted } from '../../proto/common/units.ts';
import type { LeaderConfig } from '../../proto/generated/messages.ts';
import { inputError } from '../../proto/problem.ts';
import { joinHostPort } from '../../proto/wire/by-hand.ts';
import type { SeatedAgent } from './launcher.ts';
import type { FollowerIdentity } from './run-events.ts';

export interface Seated {
  seat: SeatedAgent;
  identity: FollowerIdentity;
}

/** In id order: as the seats come, or as follower_alias_to_id says. `standIns` take any alias, as local followers do. */
export function seatFollowers(config: LeaderConfig, seats: readonly SeatedAgent[], standIns: boolean): Seated[] {
  if (seats.length < config.groupSize) {
    throw inputError(`The config needs ${counted(config.groupSize, 'follower')}, and there are ${seats.length}.`);
  }
  const aliases = Object.entries(config.followerAliasToId)
    .sort(([, a], [, b]) => a - b)
    .map(([alias]) => alias);
  return seats.slice(0, config.groupSize).map((next, id) => {
    const alias = aliases[id] ?? next.alias;
    const seat = standIns || aliases.length === 0 ? next : seats.find((other) => other.alias === alias);
    if (!seat) {
      throw inputError(
        `follower_alias_to_id names "${alias}", which is not among the followers: ${listSome(
          seats.map((other) => other.alias),
          8,
        )}.`,
        'Use the names of the first group_size hosts.',
      );
    }
    // Nothing listens, so the port is 0. The address only has to tell followers apart.
    return { seat, identity: { id, alias, host: seat.host, address: joinHostPort(alias, 0) } };
  });
}
