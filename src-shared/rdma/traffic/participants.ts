import type { Participants } from '../../wire/generated/messages.ts';

/** The followers of `within` that a set names, each once. An absent or empty set means all of them. */
export function resolveParticipants(set: Participants | null, within: readonly number[]): number[] {
  if (set?.anySubset !== undefined) return within.slice(0, Math.max(set.anySubset, 0));
  if (set?.specificFollowers) {
    // In a whole group each id is at its own place, which spares thousands of pairs a search each.
    return [...new Set(set.specificFollowers.participant)].filter((id) => within[id] === id || within.includes(id));
  }
  return set?.all === false ? [] : within.slice();
}

export function followerIds(groupSize: number): number[] {
  return Array.from({ length: groupSize }, (_, id) => id);
}
