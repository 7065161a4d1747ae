import { counted } from '../../../src-shared/common/units.ts';
import { resolveParticipants } from '../../../src-shared/rdma/traffic/participants.ts';
import type { Participants } from '../../../src-shared/wire/generated/messages.ts';
import type { Place } from './place.ts';

/** The followers that a field may name: the whole group, or a pattern's participants. */
export class Roster {
  private readonly chosen: ReadonlySet<number> | undefined;

  constructor(
    private readonly groupSize: number,
    readonly ids: readonly number[],
    /** The config leaves its size to the hosts. */
    readonly isUnsized = false,
  ) {
    this.chosen = ids.length < groupSize ? new Set(ids) : undefined;
  }

  /** Tells whether the follower is on the roster, and reports it if not. */
  admits(place: Place, id: number): boolean {
    if (id < 0 || id >= this.groupSize) {
      const size = this.isUnsized ? 'at the most' : `with group_size ${this.groupSize}`;
      place.error(`Follower ${id} is outside the group: ${size}, ids run from 0 to ${this.groupSize - 1}.`);
      return false;
    }
    if (this.chosen?.has(id) === false) {
      place.error(`Follower ${id} is not among this pattern's participants.`);
      return false;
    }
    return true;
  }

  checkList(place: Place, ids: readonly number[]): void {
    const seen = new Set<number>();
    for (const [index, id] of ids.entries()) {
      if (seen.has(id)) place.at(index).error(`Follower ${id} is listed twice.`);
      else this.admits(place.at(index), id);
      seen.add(id);
    }
  }

  /** Checks a set of followers and gives its roster. After an error that is this whole roster, to spare false alarms. */
  narrow(place: Place, set: Participants | null): Roster {
    const errorsBefore = place.errorCount;
    if (set?.all === false) {
      place.at('all').error('all: false names nobody. Write all: true, any_subset or specific_followers.');
    } else if (set?.anySubset !== undefined) {
      const subset = place.at('any_subset');
      if (subset.within(set.anySubset, 1) && set.anySubset > this.ids.length) {
        subset.error(`any_subset is ${set.anySubset}, but it chooses from ${counted(this.ids.length, 'follower')}.`);
      }
    } else if (set?.specificFollowers) {
      const { participant } = set.specificFollowers;
      if (participant.length === 0)
        place.at('specific_followers').error('This list is empty. Add participant: [0, 1].');
      this.checkList(place.at('specific_followers', 'participant'), participant);
    } else {
      return this;
    }
    return place.errorCount > errorsBefore
      ? this
      : new Roster(this.groupSize, resolveParticipants(set, this.ids), this.isUnsized);
  }
}
