import type { Participants } from '../../wire/generated/messages.ts';

/** The followers of `within` that a set names, each once. An absent or empty set means all of them. */
export function resolveParticipants(set: Participants | null, within: readonly number[]): number[] {
  if (set?.anySubset !== undefined) return within.slice(0, Math.max(set.anySubset, 0));
  if (set?.specificFollowers) {
    const named = new Set(set.specificFollowers.participant);
    const allowed = new Set(within.filter((id) => named.has(id)));
    return [...named].filter((id) => allowed.has(id));
  }
  return set?.all === false ? [] : within.slice();
}

export function followerIds(groupSize: number): number[] {
  return Array.from({ length: groupSize }, (_, id) => id);
}
