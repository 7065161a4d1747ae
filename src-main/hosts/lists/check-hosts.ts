import { quotedName } from '../../../src-shared/common/many-hosts.ts';
import { type HostEntry, hostFieldNames, MAX_HOSTS } from '../../../src-shared/model/hosts/host-list.ts';
import { inputError } from '../../../src-shared/model/problem.ts';
import { tooManyHosts } from '../../experiment/host-ranges.ts';
import { at, destination, fieldNamed, hostName, hostSetting } from '../field-values.ts';

/** So that equal hosts are written alike. */
export function inFieldOrder(host: HostEntry): HostEntry {
  const fields = hostFieldNames.filter((field) => field in host);
  return { name: host.name, ...Object.fromEntries(fields.map((field) => [field, host[field]])) };
}

function checkHost(given: unknown): HostEntry {
  const { name, ...settings } = (typeof given === 'object' ? { ...given } : {}) as Record<string, unknown>;
  if (typeof name !== 'string') throw inputError('It has no name.');
  const host: HostEntry = { name };
  for (const [key, value] of Object.entries(settings)) {
    if (value === undefined) continue;
    if (typeof value !== 'string' && typeof value !== 'number')
      throw inputError(`${quotedName(key)} is neither text nor a number.`);
    Object.assign(host, hostSetting(fieldNamed(key), String(value)));
  }
  // `localhost:2201` can name a host, but only its hostname can say where that is.
  if (host.hostname === undefined || name.includes('@') || name.includes('/')) hostName(name);
  else destination(name);
  return inFieldOrder(host);
}

/** Hosts from a file or a form, checked as if they had been imported. Throws for the first mistake. */
export function checkHosts(given: readonly unknown[]): HostEntry[] {
  if (given.length > MAX_HOSTS) throw tooManyHosts();
  const names = new Set<string>();
  return given.map((one, index) =>
    at(`host ${index + 1}`, () => {
      const host = checkHost(one);
      if (names.has(host.name.toLowerCase())) throw inputError(`${host.name} is in the list twice.`);
      names.add(host.name.toLowerCase());
      return host;
    }),
  );
}
