// A host's group, from what other tools call its leaf, switch or rack.

import { groupBy } from '../../../src-shared/common/collections.ts';
import { listSome } from '../../../src-shared/common/many-hosts.ts';
import { counted } from '../../../src-shared/common/units.ts';
import type { HostEntry } from '../../../src-shared/model/hosts/host-list.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import { type HostSettings, isGroupName, plainWord } from '../field-values.ts';
import type { Collector } from './collector.ts';

/** The first that a host has is its group, since the leaf is what decides whether traffic crosses the spine. */
export const GROUP_WORDS = ['leaf', 'switch', 'rack'] as const;

export type GroupWord = (typeof GROUP_WORDS)[number];
export type Whereabouts = Partial<Record<GroupWord, string>>;

/** For a column's title or a variable's name, such as "Leaf switch" or `rack_id`. */
export function groupWordOf(key: string): GroupWord | undefined {
  const word = /^(leaf|switch|rack)(switch)?(name|id|no|number)?$/.exec(plainWord(key))?.[1];
  return GROUP_WORDS.find((one) => one === word);
}

/** For a value that says by itself what it is, such as `rack12`. */
export function groupWordIn(value: string): GroupWord | undefined {
  return groupWordOf(/^([a-z]+)[-_]?\d+$/i.exec(value)?.[1] ?? '');
}

export function whereabouts(key: string, value: string): Whereabouts {
  const word = groupWordOf(key);
  return word && value !== '' ? { [word]: value } : {};
}

/** A value that cannot be a group is no reason to refuse the hosts. */
export function groupSetting(value: string | undefined, collector: Collector): HostSettings {
  if (!value) return {};
  if (isGroupName(value) && !value.includes('{{')) return { group: value.normalize() };
  collector.note('A rack or leaf was left out, since it is a template or is not one short line.');
  return {};
}

export function groupAt(place: Whereabouts, collector: Collector): HostSettings {
  const word = GROUP_WORDS.find((one) => place[one]);
  if (word) collector.note(`A host's ${word} was taken as its group.`);
  return groupSetting(word && place[word], collector);
}

/** Slurm knows hosts by their short names, and lists often have the long ones. */
export function shortName(name: string): string {
  return /^[\d.]+$|:/.test(name) ? name.toLowerCase() : name.toLowerCase().replace(/\..*/, '');
}

/** Gives each of `hosts` the group that it has in `source`. No host is added, and the others keep theirs. */
export function withGroupsFrom(
  hosts: readonly HostEntry[],
  source: readonly HostEntry[],
): { hosts: HostEntry[]; grouped: HostEntry[]; notes: string[] } {
  const placed = source.filter(({ group }) => group !== undefined);
  if (placed.length === 0)
    throw inputError('It gives no host a group.', 'Use a topology.conf, or a list with racks, leaves or switches.');
  const byShortName = groupBy(placed, ({ name }) => shortName(name));
  const matchOf = (name: string): HostEntry | undefined => {
    const alike = byShortName.get(shortName(name)) ?? [];
    const same = alike.find((one) => one.name.toLowerCase() === name.toLowerCase());
    const [only, other] = alike;
    return same ?? (only && !other && only.name.includes('.') !== name.includes('.') ? only : undefined);
  };
  const matches = hosts.map(({ name, hostname }) => matchOf(name) ?? (hostname ? matchOf(hostname) : undefined));
  const edited = hosts.map((host, index) => (matches[index] ? { ...host, group: matches[index].group } : host));
  const grouped = edited.filter((_, index) => matches[index]);
  const namesOf = (some: readonly HostEntry[]): string => listSome(some.map(({ name }) => name));
  if (grouped.length === 0) throw inputError(`None of its hosts (${namesOf(placed)}) is in the list.`);
  const used = new Set(matches);
  const missed = hosts.filter((_, index) => !matches[index]);
  const strangers = placed.filter((host) => !used.has(host));
  const notes = [
    missed.length > 0 && `It has no group for ${counted(missed.length, 'host')} of the list: ${namesOf(missed)}.`,
    strangers.length > 0 &&
      `Left out ${counted(strangers.length, 'host')} that the list does not have: ${namesOf(strangers)}.`,
  ];
  return { hosts: edited, grouped, notes: notes.filter((note) => note !== false) };
}
