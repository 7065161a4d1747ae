// Ansible's INI inventories.

import { isIPv6 } from 'node:net';
import { entryOf } from '../../../src-shared/common/collections.ts';
import { quotedName } from '../../../src-shared/common/many-hosts.ts';
import type { HostEntry, HostField } from '../../../src-shared/model/hosts/host-list.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import { splitOutside } from '../../experiment/host-ranges.ts';
import { at, fieldNamed, type HostSettings, hostSetting } from '../field-values.ts';
import type { Collector, Line } from './collector.ts';

const SECTION = /^\[\s*([^\s:[\]]+)(?::(vars|children|hosts))?\s*\]\s*(;.*)?$/i;
const MAX_GROUP_DEPTH = 64;

const FIELDS = new Map<string, HostField>([
  ['host', 'hostname'],
  ['user', 'user'],
  ['port', 'port'],
  ['private_key_file', 'identityFile'],
]);

interface Group {
  name: string;
  settings: HostSettings;
  parents: Set<Group>;
}

export function looksLikeAnsible(lines: readonly Line[]): boolean {
  return lines.some(
    ({ text }) => (SECTION.test(text) && !isIPv6(text.slice(1, -1))) || /\s(ansible|verbslab)_\w+=/i.test(text),
  );
}

/** Variables that are neither Ansible's for connecting nor ours belong to playbooks. */
function variable(assignment: string, collector: Collector): HostSettings {
  const [given = '', value] = assignment.split(/=(.*)/).map((part) => part.trim());
  const key = given.toLowerCase();
  if (value === undefined) throw inputError(`${quotedName(assignment)} is not of the form name=value.`);
  if (key.startsWith('verbslab_')) return hostSetting(fieldNamed(key.slice('verbslab_'.length)), value);
  const name = /^ansible_(?:ssh_)?(.+)/.exec(key)?.[1] ?? '';
  const field = FIELDS.get(name);
  if (field && value.includes('{{'))
    throw inputError(`${key} is a template, which only Ansible can fill in.`, 'Write its value.');
  if (field) return hostSetting(field, value);
  if (/^pass(word)?$/.test(name)) collector.note('Passwords were left out. They are asked for when they are needed.');
  if (!/^(common|extra)_args$/.test(name)) return {};
  const jump = /(?:-J\s*|ProxyJump[=\s])["']?([^\s"']+)/i.exec(value)?.[1];
  collector.note(
    jump ? `Of ${key}, only the jump host was taken.` : `${key} was left out. Put such options in ssh_config.`,
  );
  return jump ? hostSetting('jump', jump) : {};
}

/** A group and its ancestors, each with its distance from the top. */
function lineageOf(group: Group, known: Map<Group, Map<Group, number>>, steps = 0): Map<Group, number> {
  if (steps > MAX_GROUP_DEPTH) throw inputError(`The group ${quotedName(group.name)} is among its own children.`);
  return entryOf(known, group, () => {
    const ancestors = new Map([...group.parents].flatMap((parent) => [...lineageOf(parent, known, steps + 1)]));
    return ancestors.set(group, [...ancestors.values()].reduce((deepest, depth) => Math.max(deepest, depth), 0) + 1);
  });
}

/** With `wanted`, only that group's hosts and its children's. */
export function readAnsible(lines: readonly Line[], collector: Collector, wanted: string | undefined): void {
  const groups = new Map<string, Group>();
  const groupNamed = (name: string): Group =>
    entryOf(groups, name, () => ({ name, settings: {}, parents: new Set<Group>() }));
  const hosts = new Map<string, { entry: HostEntry; groups: Set<Group> }>();
  const all = groupNamed('all');
  let group = groupNamed('ungrouped');
  let kind = 'hosts';

  const readLine = (text: string): void => {
    const [, section, sectionKind = 'hosts'] = SECTION.exec(text) ?? [];
    if (section) [group, kind] = [groupNamed(section), sectionKind.toLowerCase()];
    else if (kind === 'vars')
      Object.assign(group.settings, variable(text.replace(/=\s*(["'])(.*)\1$/, '=$2'), collector));
    else if (kind === 'children') groupNamed(text).parents.add(group);
    else {
      const [pattern = '', ...assignments] = splitOutside(text, /\s/);
      const settings = assignments.reduce<HostSettings>((sum, one) => ({ ...sum, ...variable(one, collector) }), {});
      for (const found of collector.expand(pattern)) {
        const host = entryOf(hosts, found.name, () => ({ entry: found, groups: new Set<Group>() }));
        host.entry = { ...host.entry, ...found, ...settings };
        host.groups.add(group);
      }
    }
  };
  for (const { place, text } of lines) at(place, () => readLine(text));
  if (wanted !== undefined && !groups.has(wanted)) {
    throw inputError(`There is no group ${quotedName(wanted)}.`, `The groups are ${[...groups.keys()].join(', ')}.`);
  }

  const lineages = new Map([[all, new Map([[all, 0]])]]);
  for (const host of hosts.values()) {
    // A child's variable beats its parent's, and among equals the later name wins.
    const inherited = [all, ...host.groups]
      .flatMap((one) => [...lineageOf(one, lineages)])
      .sort(([a, depthA], [b, depthB]) => depthA - depthB || (a.name < b.name ? -1 : 1))
      .map(([one]) => one);
    if (wanted !== undefined && !inherited.some(({ name }) => name === wanted)) continue;
    collector.add({
      ...inherited.reduce<HostSettings>((sum, { settings }) => ({ ...sum, ...settings }), {}),
      ...host.entry,
    });
  }
}
