// Ansible's groups and variables, and the INI form of its inventories.

import { isIPv6 } from 'node:net';
import { entryOf } from '../../../src-shared/common/collections.ts';
import { quotedName } from '../../../src-shared/common/many-hosts.ts';
import type { HostEntry, HostField } from '../../../src-shared/model/hosts/host-list.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import { splitOutside } from '../../experiment/host-ranges.ts';
import { at, fieldNamed, type HostSettings, hostSetting } from '../field-values.ts';
import { jumpIn } from './ansible-jump.ts';
import { inFieldOrder } from './check-hosts.ts';
import { type Collector, type Line, noSuchGroup } from './collector.ts';
import { groupAt, type Whereabouts, whereabouts } from './host-groups.ts';

const SECTION = /^\[\s*([^\s:[\]]+)(?::(vars|children|hosts))?\s*\]\s*(;.*)?$/i;
export const MAX_GROUP_DEPTH = 64;

const FIELDS = new Map<string, HostField>([
  ['host', 'hostname'],
  ['user', 'user'],
  ['port', 'port'],
  ['private_key_file', 'identityFile'],
]);

export type Variables = HostSettings & Whereabouts;

export interface Group {
  name: string;
  variables: Variables;
  parents: Set<Group>;
}

export function looksLikeAnsible(lines: readonly Line[]): boolean {
  return lines.some(
    ({ text }) => (SECTION.test(text) && !isIPv6(text.slice(1, -1))) || /\s(ansible|verbslab)_\w+=/i.test(text),
  );
}

/** Variables that are not Ansible's for connecting, ours, or a rack or leaf belong to playbooks. */
export function variable(given: string, value: string, collector: Collector): Variables {
  const key = given.toLowerCase();
  if (key.startsWith('verbslab_')) return hostSetting(fieldNamed(key.slice('verbslab_'.length)), value);
  const name = /^ansible_(?:ssh_)?(.+)/.exec(key)?.[1] ?? '';
  const field = FIELDS.get(name);
  if (field && value.includes('{{'))
    throw inputError(`${key} is a template or a secret, which only Ansible can fill in.`, 'Write its value.');
  if (field) return hostSetting(field, value);
  if (/^pass(word)?$/.test(name)) collector.note('Passwords were left out. They are asked for when they are needed.');
  if (!/^(common|extra)_args$/.test(name)) return whereabouts(key, value);
  const jump = jumpIn(value);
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

export class Inventory {
  readonly #collector: Collector;
  readonly #groups = new Map<string, Group>();
  readonly #hosts = new Map<string, { entry: HostEntry & Variables; groups: Set<Group> }>();
  readonly #all = this.group('all');

  constructor(collector: Collector) {
    this.#collector = collector;
  }

  group(name: string): Group {
    return entryOf(this.#groups, name, () => ({ name, variables: {}, parents: new Set<Group>() }));
  }

  add(pattern: string, group: Group, variables: Variables): void {
    for (const found of this.#collector.expand(pattern)) {
      const host = entryOf(this.#hosts, found.name, () => ({ entry: found, groups: new Set<Group>() }));
      host.entry = { ...host.entry, ...found, ...variables };
      host.groups.add(group);
    }
  }

  /** With `wanted`, only that group's hosts and its children's. */
  collect(wanted: string | undefined): void {
    if (wanted !== undefined && !this.#groups.has(wanted)) throw noSuchGroup('group', wanted, this.#groups.keys());
    const all = this.#all;
    const lineages = new Map([[all, new Map([[all, 0]])]]);
    for (const host of this.#hosts.values()) {
      // A child's variable beats its parent's, and among equals the later name wins.
      const inherited = [all, ...host.groups]
        .flatMap((one) => [...lineageOf(one, lineages)])
        .sort(([a, depthA], [b, depthB]) => depthA - depthB || (a.name < b.name ? -1 : 1))
        .map(([one]) => one);
      if (wanted !== undefined && !inherited.some(({ name }) => name === wanted)) continue;
      const entry = {
        ...inherited.reduce<Variables>((sum, { variables }) => ({ ...sum, ...variables }), {}),
        ...host.entry,
      };
      this.#collector.add(
        inFieldOrder({ ...entry, ...(entry.group === undefined && groupAt(entry, this.#collector)) }),
      );
    }
  }
}

export function readAnsible(lines: readonly Line[], collector: Collector, wanted: string | undefined): void {
  const inventory = new Inventory(collector);
  let group = inventory.group('ungrouped');
  let kind = 'hosts';

  const assigned = (assignment: string): Variables => {
    const [key = '', value] = assignment.split(/=(.*)/).map((part) => part.trim());
    if (value === undefined) throw inputError(`${quotedName(assignment)} is not of the form name=value.`);
    return variable(key, value, collector);
  };
  const readLine = (text: string): void => {
    const [, section, sectionKind = 'hosts'] = SECTION.exec(text) ?? [];
    if (section) [group, kind] = [inventory.group(section), sectionKind.toLowerCase()];
    else if (kind === 'vars')
      Object.assign(group.variables, assigned(text.replace(/^([^=]*)=\s*(["'])(.*)\2$/, '$1=$3')));
    else if (kind === 'children') inventory.group(text).parents.add(group);
    else {
      const [pattern = '', ...assignments] = splitOutside(text, /\s/);
      inventory.add(
        pattern,
        group,
        assignments.reduce<Variables>((sum, one) => ({ ...sum, ...assigned(one) }), {}),
      );
    }
  };
  for (const { place, text } of lines) at(place, () => readLine(text));
  inventory.collect(wanted);
}
