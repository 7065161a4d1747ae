// What the Hosts screen does to a list's hosts. Pure.
import { isDeepStrictEqual } from 'node:util';
import type { HostsSource, TypedSettings } from '../../../src-shared/api/hosts.ts';
import { counted } from '../../../src-shared/common/units.ts';
import type { HostEntry, HostField, HostListReading } from '../../../src-shared/model/hosts/host-list.ts';
import { inputError, messageOf } from '../../../src-shared/model/problem.ts';
import { hostName, settingAtField } from '../../hosts/field-values.ts';
import { newHosts } from '../../hosts/lists/edit-hosts.ts';
import { withGroupsFrom } from '../../hosts/lists/host-groups.ts';
import { readHostList } from '../../hosts/lists/read-host-list.ts';

/** The hosts of `source` that are not among `present`. */
export async function readNewHosts(
  { text, ...options }: HostsSource,
  present: readonly HostEntry[],
): Promise<HostListReading> {
  const reading = await readHostList(text, options);
  const { fresh, repeated } = newHosts(present, reading.hosts);
  const notes =
    repeated.length > 0 ? [`Left out ${counted(repeated.length, 'host')} whose name is in the list already.`] : [];
  return { ...reading, hosts: fresh, notes: [...reading.notes, ...notes] };
}

/** The reading has those of `present` to which `source` gives a group, and `list` has all of them afterwards. */
export async function readGroups(
  { text, ...options }: HostsSource,
  present: readonly HostEntry[],
): Promise<{ reading: HostListReading; list: HostEntry[] }> {
  const reading = await readHostList(text, options);
  const { hosts, grouped, notes } = withGroupsFrom(present, reading.hosts);
  return { reading: { ...reading, hosts: grouped, notes: [...reading.notes, ...notes] }, list: hosts };
}

/** A name that is gone means that the list was changed elsewhere, as from the command line. */
export function chosenAmong(hosts: readonly HostEntry[], names: readonly string[]): (host: HostEntry) => boolean {
  const present = new Set(hosts.map(({ name }) => name));
  const gone = names.find((name) => !present.has(name));
  if (gone !== undefined) throw inputError(`${gone} is no longer in the list.`, 'Reload the page.');
  const chosen = new Set(names);
  return ({ name }) => chosen.has(name);
}

function newName(text: string, hosts: readonly HostEntry[], renamed: readonly string[]): string {
  if (text === '') throw inputError('A host needs a name.');
  if (renamed.length > 1) throw inputError('Two hosts cannot have one name.');
  if (hosts.some(({ name }) => name !== renamed[0] && name.toLowerCase() === text.toLowerCase()))
    throw inputError(`${text} is in the list already.`);
  return hostName(text);
}

/** `refused` says what is wrong with each bad entry, and `hosts` is of use only if it is empty. */
export function withSettings(
  hosts: readonly HostEntry[],
  names: readonly string[],
  typed: TypedSettings,
): { hosts: HostEntry[]; refused: TypedSettings } {
  const isChosen = chosenAmong(hosts, names);
  const change: Partial<HostEntry> = {};
  const refused: TypedSettings = {};
  for (const [field, given] of Object.entries(typed) as [HostField | 'name', string][]) {
    const text = given.trim();
    try {
      if (field === 'name') change.name = newName(text, hosts, names);
      else Object.assign(change, text === '' ? { [field]: undefined } : settingAtField(field, text));
    } catch (error) {
      refused[field] = messageOf(error);
    }
  }
  return { hosts: hosts.map((host) => (isChosen(host) ? { ...host, ...change } : host)), refused };
}

/** Hosts that were taken out, in order, with where each stood. */
export type Removal = { index: number; host: HostEntry }[];

/** Each goes back to its place in the list as it is now, unless it is there already. */
export function withPutBack(hosts: readonly HostEntry[], removal: Removal): HostEntry[] {
  const present = new Map(hosts.map((host) => [host.name.toLowerCase(), host]));
  const whole = [...hosts];
  for (const { index, host } of removal) {
    const namesake = present.get(host.name.toLowerCase());
    if (!namesake) whole.splice(index, 0, host);
    else if (!isDeepStrictEqual(namesake, host))
      throw inputError(`Nothing was put back: the list has another ${host.name} now.`, 'Rename that one first.');
  }
  return whole;
}
