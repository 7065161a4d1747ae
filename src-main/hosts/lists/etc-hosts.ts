// /etc/hosts: an address, a name, and its aliases.

import { isIP } from 'node:net';
import { quotedName } from '../../../src-shared/common/many-hosts.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import { at, hostName } from '../field-values.ts';
import type { Collector, Line } from './collector.ts';
import { shortName } from './host-groups.ts';

const NO_HOSTS_ADDRESS = /^(127\.|0\.0\.0\.0$|255\.|2(2[4-9]|3\d)\.|::1?$|fe00:|ff[\da-f]{2}:)/i;
const CONTROLLER = /[-_.](bmc|ipmi|idrac|drac|ilo|xcc|oob)\d*(\.|$)/i;
const INTERFACE = /^(.+)[-_.](ib|roce|rdma|rail|hsn|opa|eth|bond|mgmt|mgt|data|stor|storage)\d*(\.|$)/i;

/** Its line for localhost tells the file even if another line is wrong, so that the right one is blamed. */
export function looksLikeEtcHosts(lines: readonly Line[], hasHeader: boolean): boolean {
  const isEntry = ({ text }: Line): boolean => {
    const [address = '', ...names] = text.split(/\s+/);
    return isIP(address) !== 0 && names.length > 0 && names.every((name) => /^[\w.-]+$/.test(name) && !isIP(name));
  };
  const hasLocalhost = lines.some(({ text }) => /^127\.0\.0\.1\s+localhost\b/.test(text));
  return (hasLocalhost && !hasHeader) || (lines.length > 0 && lines.every(isEntry));
}

export function readEtcHosts(lines: readonly Line[], collector: Collector): void {
  const entries = lines.flatMap(({ place, text }) => {
    const [address = '', name, ...aliases] = text.split(/\s+/);
    if (!isIP(address) || !name) throw inputError(`${place}: ${quotedName(text)} is not an address and a name.`);
    if (!NO_HOSTS_ADDRESS.test(address) && shortName(name) !== 'localhost') return { place, address, name, aliases };
    collector.noteHost('Left out, as loopback or multicast', name);
    return [];
  });
  const known = new Set(entries.flatMap(({ name }) => (INTERFACE.test(name) ? [] : shortName(name))));
  const familyOf = new Map<string, number>();
  const addresses = new Set<string>();
  for (const { place, address, name, aliases } of entries) {
    const isOtherFamily = (familyOf.get(name.toLowerCase()) ?? isIP(address)) !== isIP(address);
    if (CONTROLLER.test(name)) collector.noteHost('Left out, as a management controller', name);
    else if (known.has(shortName(INTERFACE.exec(name)?.[1] ?? '')) || isOtherFamily || addresses.has(address))
      collector.noteHost('Left out, as another address or name of a host', name);
    else {
      if (aliases.length > 0) collector.note('Each host has the first name on its line. Its aliases were left out.');
      familyOf.set(name.toLowerCase(), isIP(address));
      addresses.add(address);
      at(place, () => collector.add({ name: hostName(name), hostname: hostName(address) }));
    }
  }
}
