// The genders file of pdsh and nodeattr: hosts, white space, and attributes with commas between them.

import { entryOf } from '../../../src-shared/common/collections.ts';
import { quotedName } from '../../../src-shared/common/many-hosts.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import { splitOutside } from '../../experiment/host-ranges.ts';
import { at, findField } from '../field-values.ts';
import { type Collector, type Line, noSuchGroup } from './collector.ts';
import { groupAt, groupWordIn, type Whereabouts, whereabouts } from './host-groups.ts';

const ENTRY = /^([\w.,[\]-]*[\w\]])(?:\s+([^\s,[\]]\S*))?$/;

/** A plain list has settings after a name too, and may have two names on a line. */
export function looksLikeGenders(lines: readonly Line[]): boolean {
  let signs = 0;
  for (const { text } of lines) {
    const [, hosts, list = ''] = ENTRY.exec(text) ?? [];
    const isTitle = !/\d/.test(hosts ?? '') && /[A-Z]|^(host|node|name)/.test(hosts ?? '') && list !== '';
    if (hosts === undefined || isTitle || findField(/^([^,]*)=/.exec(list)?.[1] ?? '')) return false;
    const attributes = list === '' || list.includes('[') ? [] : list.split(',');
    const isTelling = (one: string): boolean =>
      one.includes('=') ? attributes.length > 1 : !/[\d.@]/.test(one) || groupWordIn(one) !== undefined;
    if (/\d/.test(hosts) && !groupWordIn(hosts) && attributes.some(isTelling)) signs += attributes.length;
  }
  return signs > 1;
}

/** With `wanted`, only the hosts that have that attribute. */
export function readGenders(lines: readonly Line[], collector: Collector, wanted: string | undefined): void {
  const hosts = new Map<string, { place: Whereabouts; isWanted: boolean }>();
  const known = new Set<string>();
  for (const { place, text } of lines) {
    at(place, () => {
      const [, patterns, list] = ENTRY.exec(text) ?? [];
      if (!patterns) throw inputError(`${quotedName(text)} is not hosts and then their attributes, with commas.`);
      const found: Whereabouts = {};
      let isWanted = wanted === undefined;
      for (const attribute of list?.split(',') ?? []) {
        const [key = '', value] = attribute.split(/=(.*)/);
        Object.assign(found, whereabouts(value === undefined ? (groupWordIn(key) ?? '') : key, value ?? key));
        known.add(key);
        isWanted ||= wanted === key || wanted === attribute;
      }
      for (const { name } of splitOutside(patterns, /,/).flatMap((pattern) => collector.expand(pattern))) {
        const host = entryOf(hosts, name, () => ({ place: {}, isWanted }));
        Object.assign(host.place, found);
        host.isWanted ||= isWanted;
      }
    });
  }
  collector.note('What follows the hosts on a line was taken as their attributes, as in a genders file.');
  const chosen = [...hosts].filter(([, { isWanted }]) => isWanted);
  if (wanted !== undefined && chosen.length === 0) throw noSuchGroup('attribute', wanted, known);
  for (const [name, { place }] of chosen) collector.add({ name, ...groupAt(place, collector) });
}
